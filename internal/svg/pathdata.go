package svg

import "strings"

// readData adds the commands of a d attribute. As in browsers, what comes before an error is drawn.
func (p *path) readData(data string) {
	var command, previous byte
	var handle point // the last control point
	for data = trimLeft(data); data != ""; previous = command | 0x20 {
		switch c := data[0]; {
		case !isDigit(c) && c != '.' && c != '-' && c != '+':
			command, data = c, trimLeft(data[1:])
		case previous == 'm':
			command -= 'm' - 'l'
		case previous == 'z':
			return
		}
		kind := command | 0x20
		v, rest, ok := cutArguments(kind, data)
		if data = rest; !ok || previous == 0 && kind != 'm' {
			return
		}
		var origin point
		if command == kind {
			origin = p.current
		}
		at := func(i int) point { return origin.plus(point{v[i], v[i+1]}) }
		mirrored := p.current
		if kind == 's' && (previous == 'c' || previous == 's') || kind == 't' && (previous == 'q' || previous == 't') {
			mirrored = handle.towards(p.current, 2)
		}
		switch kind {
		case 'm':
			p.moveTo(at(0))
		case 'l':
			p.lineTo(at(0))
		case 'h':
			p.lineTo(point{origin.x + v[0], p.current.y})
		case 'v':
			p.lineTo(point{p.current.x, origin.y + v[0]})
		case 'c':
			handle = at(2)
			p.curveTo(at(0), handle, at(4))
		case 's':
			handle = at(0)
			p.curveTo(mirrored, handle, at(2))
		case 'q':
			handle = at(0)
			p.quadraticTo(handle, at(2))
		case 't':
			handle = mirrored
			p.quadraticTo(handle, at(0))
		case 'a':
			p.arcTo(point{v[0], v[1]}, v[2]*angleUnits["deg"], v[3] == 1, v[4] == 1, at(5))
		case 'z':
			p.close()
		}
	}
}

func (p *path) quadraticTo(handle, to point) {
	p.curveTo(p.current.towards(handle, 2./3), to.towards(handle, 2./3), to)
}

func cutArguments(kind byte, data string) (v [7]float64, rest string, ok bool) {
	const commands, counts = "zhvmltsqca", "0112224467"
	index := strings.IndexByte(commands, kind)
	if index < 0 {
		return v, data, false
	}
	for i := range counts[index] - '0' {
		if isFlag := kind == 'a' && (i == 3 || i == 4); !isFlag {
			v[i], data, ok = cutNumber(data)
		} else if ok = data != "" && (data[0] == '0' || data[0] == '1'); ok {
			v[i], data = float64(data[0]-'0'), data[1:]
		}
		if !ok {
			return v, data, false
		}
		data = skipSeparator(data)
	}
	return v, data, true
}

// readPoints adds the corners of a polyline or polygon.
func (p *path) readPoints(points string) {
	for points != "" {
		v, rest, ok := cutArguments('l', points)
		switch points = rest; {
		case !ok && rest != "":
			refuse("points %.40q", rest)
		case !ok:
		case len(p.segments) == 0:
			p.moveTo(point{v[0], v[1]})
		default:
			p.lineTo(point{v[0], v[1]})
		}
	}
}
