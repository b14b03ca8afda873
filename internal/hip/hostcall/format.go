package hostcall

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxField bounds a width or a precision, which a kernel may take from garbage.
const maxField = 1 << 16

var directive = regexp.MustCompile(`%([-+ #0]*)(\*|\d*)(\.(?:\*|\d*))?(hh|h|ll|l|j|z|t|L)?([%diuoxXcspnfFeEgGaA])`)

// arguments are the words of a message: a number takes one, and a string as many as hold it and its terminator.
type arguments []uint64

func (a *arguments) word() (word uint64) {
	if len(*a) > 0 {
		word, *a = (*a)[0], (*a)[1:]
	}
	return word
}

func (a *arguments) text() []byte {
	var text []byte
	for {
		part, _, ended := bytes.Cut(order.AppendUint64(nil, a.word()), []byte{0})
		if text = append(text, part...); ended {
			return text
		}
	}
}

// format does what C's printf does with a format string and its arguments.
func format(words []uint64) []byte {
	rest := arguments(words)
	return directive.ReplaceAllFunc(rest.text(), func(match []byte) []byte {
		parts := directive.FindStringSubmatch(string(match))
		c := conversion{flags: parts[1], precision: -1, length: parts[4], verb: parts[5][0]}
		if c.width = rest.field(parts[2]); c.width < 0 {
			c.flags, c.width = c.flags+"-", -c.width
		}
		if parts[3] != "" {
			c.precision = rest.field(parts[3][1:])
		}
		return []byte(c.convert(&rest))
	})
}

func (a *arguments) field(text string) int {
	number, _ := strconv.Atoi(text)
	if text == "*" {
		number = int(int32(a.word()))
	}
	return max(-maxField, min(number, maxField))
}

type conversion struct {
	flags, length    string
	width, precision int // the precision is negative if there is none
	verb             byte
}

func (c conversion) has(flag string) bool { return strings.Contains(c.flags, flag) }

func (c conversion) convert(rest *arguments) string {
	switch c.verb {
	case '%':
		return "%"
	case 's':
		text := rest.text()
		if c.precision >= 0 {
			text = text[:min(len(text), c.precision)]
		}
		return c.pad("", string(text), false)
	case 'c':
		return c.pad("", string([]byte{byte(rest.word())}), false)
	case 'n':
		rest.word()
		return ""
	case 'p':
		if address := rest.word(); address != 0 {
			return c.pad("0x", strconv.FormatUint(address, 16), false)
		}
		return c.pad("", "(nil)", false)
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return c.integer(rest.word())
	}
	return c.float(math.Float64frombits(rest.word()))
}

func (c conversion) pad(prefix, body string, mayUseZeros bool) string {
	missing := max(0, c.width-len(prefix)-len(body))
	if c.verb <= 'Z' {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	switch {
	case c.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case c.has("0") && mayUseZeros:
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	}
	return ""
}

func (c conversion) integer(word uint64) string {
	unused := map[string]int{"hh": 56, "h": 48, "": 32}[c.length]
	magnitude, prefix, base := word<<unused>>unused, "", 10
	switch c.verb {
	case 'd', 'i':
		signed := int64(word) << unused >> unused
		magnitude, prefix = uint64(max(signed, -signed)), c.sign(signed < 0)
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; c.has("#") && magnitude != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(magnitude, base)
	if c.precision >= 0 {
		digits = strings.TrimPrefix(digits, "0")
		digits = strings.Repeat("0", max(0, c.precision-len(digits))) + digits
	}
	if base == 8 && c.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.pad(prefix, digits, c.precision < 0)
}

func (c conversion) float(value float64) string {
	sign, verb := c.sign(math.Signbit(value)), c.verb|0x20
	switch value = math.Abs(value); {
	case math.IsNaN(value):
		return c.pad(sign, "nan", false)
	case math.IsInf(value, 0):
		return c.pad(sign, "inf", false)
	case verb == 'a':
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'x', c.precision, 64), "p")
		power, _ := strconv.Atoi(exponent)
		return c.pad(sign+"0x", fmt.Sprintf("%sp%+d", digits[2:], power), true)
	}
	precision, alternate := c.precision, ""
	if precision < 0 {
		precision = 6
	}
	if verb == 'g' {
		precision = max(precision, 1)
	}
	if c.has("#") {
		alternate = "#"
	}
	return c.pad(sign, fmt.Sprintf("%"+alternate+".*"+string(verb), precision, value), true)
}
