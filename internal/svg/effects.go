package svg

import "strings"

// A mask lets a node show where its content is opaque, or bright. A clip is a mask too.
type mask struct {
	content     *node
	byLuminance bool
}

func (n *node) needsLayer() bool {
	return n.filter != nil || len(n.masks) > 0 || n.opacity < 1 || n.blend != nil || n.isolated
}

// addEffects gives a node, whose content is complete, the element's effects.
func (e *instance) addEffects(n *node) {
	e.addClip(n, n.bounds)
	if e.clipping {
		return
	}
	if f := e.referenced("filter", "filter"); f != nil {
		n.filter = f.filter(n)
		n.painted = n.filter.region
	}
	if m := e.referenced("mask", "mask"); m != nil {
		n.masks = append(n.masks, m.mask(n.bounds))
	}
	n.opacity = e.fraction("opacity")
	n.blend = blendModeNamed(strings.ToLower(e.get("mix-blend-mode")))
	n.isolated = e.keyword("isolation", "auto", "isolate") == "isolate"
}

// addClip applies the element's clip-path to n. Bounds are those of the element that is clipped in the end.
func (e *instance) addClip(n *node, bounds box) {
	clip := e.referenced("clip-path", "clipPath")
	if clip == nil {
		return
	}
	defer e.enter()()
	e.clipping = true
	_, toUser := clip.inUnitsOf("clipPathUnits", userSpace, bounds)
	content := e.transformed(clip.group(), clip.transform("transform", bounds).times(toUser))
	n.masks = append(n.masks, mask{content: content})
	clip.addClip(n, bounds)
}

func (b *builder) clipTo(n *node, area box) {
	content := b.newNode()
	if area.hasArea() {
		b.addRectangle(content, area, opaque)
	}
	n.masks = append(n.masks, mask{content: content})
}

func (e *instance) mask(bounds box) mask {
	defer e.enter()()
	_, contentToUser := e.inUnitsOf("maskContentUnits", userSpace, bounds)
	content := e.transformed(e.transformed(e.group(), contentToUser), identity())
	e.clipTo(content, e.region("maskUnits", bounds))
	return mask{content, e.keyword("mask-type", "luminance", "alpha") == "luminance"}
}

// region is the area of a mask or filter, in user space.
func (e *instance) region(unitsAttribute string, bounds box) box {
	r, toUser := e.inUnitsOf(unitsAttribute, boundingBox, bounds)
	if area := r.rectangle("-10%", "120%").transformed(toUser); area.hasArea() {
		return area
	}
	return noBox()
}
