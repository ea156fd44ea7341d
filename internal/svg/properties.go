package svg

import (
	"slices"
	"strings"
)

type property struct {
	initial   string
	inherited bool
	onlyInCSS bool // an attribute of its name does not set it
}

// drawnProperties are those that we draw. Each value is checked where it is used.
var drawnProperties = map[string]property{
	"clip-rule":                   {initial: "nonzero", inherited: true},
	"color":                       {initial: "black", inherited: true},
	"color-interpolation-filters": {initial: "linearRGB", inherited: true},
	"fill":                        {initial: "black", inherited: true},
	"fill-opacity":                {initial: "1", inherited: true},
	"fill-rule":                   {initial: "nonzero", inherited: true},
	"image-rendering":             {initial: "auto", inherited: true},
	"paint-order":                 {initial: "normal", inherited: true},
	"shape-rendering":             {initial: "auto", inherited: true},
	"stroke":                      {initial: "none", inherited: true},
	"stroke-dasharray":            {initial: "none", inherited: true},
	"stroke-dashoffset":           {initial: "0", inherited: true},
	"stroke-linecap":              {initial: "butt", inherited: true},
	"stroke-linejoin":             {initial: "miter", inherited: true},
	"stroke-miterlimit":           {initial: "4", inherited: true},
	"stroke-opacity":              {initial: "1", inherited: true},
	"stroke-width":                {initial: "1", inherited: true},
	"visibility":                  {initial: "visible", inherited: true},

	"clip-path":        {initial: "none"},
	"display":          {initial: "inline"},
	"filter":           {initial: "none"},
	"flood-color":      {initial: "black"},
	"flood-opacity":    {initial: "1"},
	"mask":             {initial: "none"},
	"mask-type":        {initial: "luminance"},
	"opacity":          {initial: "1"},
	"overflow":         {initial: "hidden"},
	"stop-color":       {initial: "black"},
	"stop-opacity":     {initial: "1"},
	"transform-origin": {},
	"vector-effect":    {initial: "none"},

	"background-color": {initial: "none", onlyInCSS: true},
	"isolation":        {initial: "auto", onlyInCSS: true},
	"mix-blend-mode":   {initial: "normal", onlyInCSS: true},
	"transform":        {onlyInCSS: true},
	"transform-box":    {initial: "view-box", onlyInCSS: true},
}

// undrawnAttributes are the other presentation attributes that act on more than text. An attribute that
// SVG does not define does nothing, whereas CSS keeps growing, so an unknown property is refused.
var undrawnAttributes = []string{"clip", "color-interpolation", "marker-start", "marker-mid", "marker-end"}

// harmlessValues are those with which a property that we do not draw changes nothing.
var harmlessValues = map[string][]string{
	"animation":           {"none"},
	"border":              {"none", "0"},
	"clip":                {"auto"},
	"color-interpolation": {"auto", "srgb"},
	"color-scheme":        {"normal", "light", "light dark", "dark light", "only light", "light only"},
	"content-visibility":  {"visible"},
	"max-height":          {"100%", "none"},
	"max-width":           {"100%", "none"},
	"margin":              {"0", "0px", "auto", "0 auto"},
	"marker":              {"none"},
	"marker-end":          {"none"},
	"marker-mid":          {"none"},
	"marker-start":        {"none"},
	"padding":             {"0", "0px"},
	"position":            {"static"},
}

// Inert properties act only on text, on the page around an image, on interaction, or in an editor.
var (
	inertPrefixes = []string{
		"font", "text-", "line-", "word-", "letter-", "white-space", "glyph-", "-inkscape-", "inkscape-", "solid-",
		"flex", "transition", "-webkit-transition", "-webkit-font-", "-webkit-tap-", "-webkit-user-", "-moz-", "-ms-",
	}
	inertProperties = []string{
		"alignment-baseline", "baseline-shift", "block-progression", "box-sizing", "color-profile", "color-rendering", "cursor",
		"direction", "dominant-baseline", "enable-background", "inline-size", "kerning", "lighting-color", "pointer-events",
		"shape-inside", "shape-margin", "shape-padding", "shape-subtract", "touch-action", "unicode-bidi", "user-select",
		"vertical-align", "writing-mode", "z-index",
	}
)

func isInert(name string) bool {
	if _, drawn := drawnProperties[name]; drawn {
		return false
	}
	return slices.Contains(inertProperties, name) ||
		slices.ContainsFunc(inertPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isVariable(name string) bool { return strings.HasPrefix(name, "--") }

// isNoValue knows what editors write in place of a value. Browsers ignore it, as they do any invalid one.
func isNoValue(value string) bool {
	return value == "" || value == "null" || value == "undefined" || value == "NaN" || value == "passthrough"
}

var sizedElements = []string{"rect", "image", "svg", "symbol", "use"}

// checkDeclaration refuses one that would change e in a way that we do not draw.
func checkDeclaration(d declaration, e *element) {
	if _, drawn := drawnProperties[d.name]; drawn || isVariable(d.name) {
		return
	}
	// The root of an image fills the space that it is given, and most other elements have no size.
	sizesNothing := (d.name == "width" || d.name == "height") && (e.parent == nil || !slices.Contains(sizedElements, e.name))
	if !sizesNothing && !slices.Contains(harmlessValues[d.name], strings.ToLower(d.value)) {
		refuse("property %.40q", d.name+": "+d.value)
	}
}
