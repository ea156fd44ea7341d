package svg

import "math"

type dashes struct {
	lengths    []float64 // of a dash, a gap, a dash and so on
	period     float64   // their sum; 0 for an unbroken stroke
	offset     float64
	pathLength float64 // how long the author says that the path is, if positive
	stretch    float64 // from those units to user units
}

// cutDashes strokes each dash of line.
func (r *renderer) cutDashes(line []vertex, closed bool, d dashes, s stroker) {
	r.spend(len(d.lengths), workPerComparison)
	phase, index := d.offset-d.period*math.Floor(d.offset/d.period), 0
	for ; index < len(d.lengths)-1 && phase > 0 && phase >= d.lengths[index]; index++ {
		phase -= d.lengths[index]
	}
	left := max(d.lengths[index]-phase, 0) * d.stretch // of the dash or gap at hand

	// The first dash of a closed line waits at the start of r.dash, to be joined to the last.
	joinsEnds, waiting := closed && index%2 == 0, 0
	r.dash = r.addVertex(r.dash[:0], line[0])
	for i := 1; i < len(line); i++ {
		from, to := line[i-1].point, line[i].point
		length := to.minus(from).length()
		for done := 0.0; ; {
			if length-done <= left {
				left -= length - done
				break
			}
			done += left
			cut := vertex{point: from.towards(to, done/length)}
			if index%2 == 0 {
				end := cut
				if d.lengths[index] == 0 { // its caps still need a direction
					end.point = from.towards(to, (done+2*s.shortest)/length)
				}
				if r.dash = r.addVertex(r.dash, end); joinsEnds && waiting == 0 {
					waiting = len(r.dash)
				} else {
					s.outline(r.dash[waiting:], false)
				}
			}
			r.dash = r.addVertex(r.dash[:waiting], cut)
			index = (index + 1) % len(d.lengths)
			left = d.lengths[index] * d.stretch
		}
		r.dash = r.addVertex(r.dash, line[i])
	}
	switch {
	case index%2 == 0:
		for _, v := range r.dash[:waiting] {
			r.dash = r.addVertex(r.dash, v)
		}
		s.outline(r.dash[waiting:], joinsEnds && waiting == 0)
	case waiting > 0:
		s.outline(r.dash[:waiting], false)
	}
}
