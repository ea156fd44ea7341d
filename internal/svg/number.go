package svg

import (
	"math"
	"strconv"
	"strings"
)

const whitespace = " \t\r\n\f"

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func trimLeft(s string) string {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	return s
}

func trim(s string) string {
	for s != "" && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return trimLeft(s)
}

// skipSeparator drops white space with at most one comma in it.
func skipSeparator(s string) string { return trimLeft(strings.TrimPrefix(trimLeft(s), ",")) }

// listItems splits at commas and white space.
func listItems(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || r <= ' ' })
}

// cutNumber reads the number that s starts with. As in browsers, it must fit a float32.
func cutNumber(s string) (value float64, rest string, ok bool) {
	afterSign := func(i int) int {
		if i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		return i
	}
	afterDigits := func(i int) int {
		for i < len(s) && isDigit(s[i]) {
			i++
		}
		return i
	}
	end := afterDigits(afterSign(0))
	if end < len(s) && s[end] == '.' {
		if end = afterDigits(end + 1); s[end-1] == '.' {
			return 0, s, false
		}
	}
	if end == afterSign(0) {
		return 0, s, false
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		if exponent := afterSign(end + 1); afterDigits(exponent) > exponent {
			// ParseFloat is a thousand times slower on numbers that only just fit a float64.
			if end = afterDigits(exponent); len(strings.TrimLeft(s[exponent:end], "0")) > 2 {
				refuse("number %.40q", s[:end])
			}
		}
	}
	if end > 100 {
		refuse("number %.40q", s[:end])
	}
	value, err := strconv.ParseFloat(s[:end], 64)
	if math.Abs(value) < 1e-18 { // processors are slow with the smallest floats
		value = 0
	}
	return value, s[end:], err == nil && math.Abs(value) <= math.MaxFloat32
}

func parseNumbers(s string) (numbers []float64, ok bool) {
	for s = trimLeft(s); s != ""; s = skipSeparator(s) {
		var value float64
		if value, s, ok = cutNumber(s); !ok {
			return numbers, false
		}
		numbers = append(numbers, value)
	}
	return numbers, true
}

// units gives the factor of each suffix that a kind of value may have.
type units map[string]float64

var (
	plainUnits    = units{"": 1}
	fractionUnits = units{"": 1, "%": 0.01}
	lengthUnits   = units{"": 1, "px": 1, "pt": 96. / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
	angleUnits    = units{"": math.Pi / 180, "deg": math.Pi / 180, "rad": 1, "grad": math.Pi / 200, "turn": 2 * math.Pi}
)

func (u units) parse(s string) (float64, bool) {
	value, suffix, ok := cutNumber(s)
	factor, known := u[strings.ToLower(suffix)]
	return value * factor, ok && known
}

// parseShare reads a number, or a percentage of whole.
func parseShare(s string, whole float64, others units) (float64, bool) {
	if number, isPercentage := strings.CutSuffix(s, "%"); isPercentage {
		value, ok := plainUnits.parse(number)
		return value / 100 * whole, ok
	}
	return others.parse(s)
}
