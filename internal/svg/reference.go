package svg

import (
	"encoding/xml"
	"net/url"
	"slices"
	"strings"
)

const attributeBytes = 48

// find returns the element that an address names, or nil. Any other file is refused.
func (b *builder) find(address string) *element {
	b.spend(len(address), workPerValueByte)
	id, local := strings.CutPrefix(trim(address), "#")
	if !local && id != "" {
		refuse("reference to another file, %.40q", address)
	}
	if decoded, err := url.PathUnescape(id); err == nil {
		id = decoded
	}
	return b.tree.ids[id]
}

// cutURL reads a value that starts with url().
func cutURL(value string) (address, rest string, ok bool) {
	const start = "url("
	if len(value) < len(start) || !strings.EqualFold(value[:len(start)], start) {
		return "", "", false
	}
	address, end, rest := cutOutside(value[len(start):], ")")
	quoted := unquote(trim(address))
	isValid := quoted != trim(address) || !strings.ContainsAny(quoted, whitespace+`("'`)
	return quoted, trim(rest), end != 0 && isValid && !strings.Contains(quoted, `\`)
}

// referenced returns the element that a property points to, if there is one of the right kind.
func (e *instance) referenced(property, kind string) *instance {
	value := e.get(property)
	if strings.EqualFold(value, "none") {
		return nil
	}
	address, rest, ok := cutURL(value)
	if !ok || rest != "" {
		refuse("%s %.40q", property, value)
	}
	if target := e.find(address); target != nil && target.name == kind {
		return e.definition(target)
	}
	return nil
}

// definition returns a gradient, mask or the like. Browsers differ on whether a hidden one works.
func (b *builder) definition(e *element) *instance {
	found := b.whereDefined(e, 0)
	for above := found; above != nil; above = above.parent {
		if !above.displayed() || above.name == "" {
			refuse("%s within an element that is not displayed", e.name)
		}
	}
	return found
}

// withTemplates follows the href of a gradient or pattern. It returns e with the attributes that it
// inherits, and the first element of the chain that has content.
func (e *instance) withTemplates(hasContent func(*element) bool) (merged, content *instance) {
	all := *e.element
	all.attrs = slices.Clip(all.attrs)
	content = e
	for link, depth := e.element, 0; ; depth++ {
		checkDepth(depth)
		link = e.find(link.href())
		if link == nil || link.name != e.name && (!isGradient(link) || !isGradient(e.element)) {
			break
		}
		e.spend(1+len(link.attrs)+len(content.children), 8*workPerComparison)
		e.hold(len(link.attrs) * attributeBytes)
		if !hasContent(content.element) {
			content = e.whereDefined(link, 0)
		}
		for _, a := range link.attrs {
			if link.name == e.name || a.Name.Local == "spreadMethod" || strings.HasPrefix(a.Name.Local, "gradient") {
				all.attrs = append(all.attrs, a)
			}
		}
	}
	if len(all.attrs) > len(e.attrs) && slices.ContainsFunc(all.attrs, func(a xml.Attr) bool { return isNoValue(a.Value) }) {
		refuse("attribute without a value in a %s that has a template", e.name)
	}
	copied := *e
	copied.element = &all
	return &copied, content
}
