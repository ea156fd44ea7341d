package svg

import (
	"slices"
	"strings"
)

// cascade returns the declarations that win on e, one for each property. Selectors see the tree from top down.
func (b *builder) cascade(e, top *element) []declaration {
	winners := []declaration{}
	declare := func(d declaration) {
		b.spend(4+len(winners)*(1+len(d.name)/64), workPerComparison)
		switch i := slices.IndexFunc(winners, func(w declaration) bool { return w.name == d.name }); {
		case i < 0:
			winners = grow(b.budget, winners, d, declarationBytes)
		case d.important || !winners[i].important:
			winners[i] = d
		}
	}
	b.spend(len(e.attrs), 4*workPerComparison)
	for _, a := range e.attrs {
		b.spend(len(a.Name.Local)+len(a.Value), 1)
		p, drawn := drawnProperties[a.Name.Local]
		if a.Name.Space == "" && (drawn && !p.onlyInCSS || slices.Contains(undrawnAttributes, a.Name.Local)) {
			if !isNoValue(trim(a.Value)) {
				declare(declaration{name: a.Name.Local, value: trim(a.Value)})
			}
		}
	}
	for _, r := range b.rules {
		if b.spend(1, workPerComparison); matches(r.selector.tests, e, top, b.budget) {
			for _, d := range r.declarations {
				declare(d)
			}
		}
	}
	inline, _ := e.lookup("", "style")
	b.spend(len(inline), workPerValueByte)
	for _, d := range appendDeclarations(nil, withoutComments(inline), b.budget) {
		declare(d)
	}
	return winners
}

// get returns a property's value on the element.
func (e *instance) get(name string) string { return e.resolve(name, 0) }

func (e *instance) resolve(name string, depth int) string {
	checkDepth(depth)
	p, drawn := drawnProperties[name]
	inherited := p.inherited || !drawn
	for ; e != nil; e = e.parent {
		e.spend(1+len(e.declarations)/2+len(e.declarations)*(len(name)/64), workPerComparison)
		i := slices.IndexFunc(e.declarations, func(d declaration) bool { return d.name == name })
		value := ""
		if i >= 0 {
			value = e.withVariables(e.declarations[i].value, depth)
		}
		switch {
		case value == "", strings.EqualFold(value, "unset"):
			if !inherited {
				return p.initial
			}
		case strings.EqualFold(value, "inherit"), name == "color" && strings.EqualFold(value, "currentColor"):
		case strings.EqualFold(value, "initial") && name != "overflow":
			return p.initial
		default:
			return value
		}
	}
	return p.initial
}

// withVariables replaces each var() in value. If one has no value, neither has the whole.
func (e *instance) withVariables(value string, depth int) string {
	checkDepth(depth)
	e.spend(len(value), workPerValueByte)
	if !strings.Contains(value, "var(") {
		return value
	}
	var out strings.Builder
	for {
		before, call, found := strings.Cut(value, "var(")
		if out.WriteString(before); !found {
			return trim(out.String())
		}
		call, _, value = cutOutside(call, ")")
		name, fallback, _ := strings.Cut(call, ",")
		if name = trim(name); !isVariable(name) {
			refuse("variable %.40q", name)
		}
		replacement := e.resolve(name, depth+1)
		if replacement == "" {
			replacement = e.withVariables(trim(fallback), depth+1)
		}
		if replacement == "" {
			return ""
		}
		e.spend(len(replacement), workPerValueByte)
		out.WriteString(replacement)
	}
}
