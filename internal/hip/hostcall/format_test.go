package hostcall

import (
	"bytes"
	"math"
	"testing"
)

// message packs a format and its arguments as the device library does.
func message(values ...any) (words []uint64) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			for padded := append([]byte(value), make([]byte, 8-len(value)%8)...); len(padded) > 0; padded = padded[8:] {
				words = append(words, order.Uint64(padded))
			}
		case float64:
			words = append(words, math.Float64bits(value))
		case int:
			words = append(words, uint64(value))
		}
	}
	return words
}

// The expected texts are those of glibc.
func TestFormat(t *testing.T) {
	for want, values := range map[string][]any{
		"-1 4294967295 -1 255 -9223372036854775808": {"%d %u %lld %hhu %ld", 0xffffffff, -1, -1, -1, math.MinInt64},
		"[   42|42   |00042|+42| 42|  042|]":        {"[%5d|%-5d|%05d|%+d|% d|%05.3d|%.0d]", 42, 42, 42, 42, 42, 42, 0},
		"ff 0XFF 0 010 0x00ff":                      {"%x %#X %#x %#o %#06x", 255, 255, 0, 8, 255},
		"1.500000 -001.50 1.234500e+03 2. 1E-05":    {"%f %07.2f %e %#.0f %G", 1.5, -1.5, 1234.5, 2.0, 1e-5},
		"100000 1e+06 0.0001 1.23457e+08 1.00":      {"%g %g %g %g %#.3g", 1e5, 1e6, 1e-4, 123456789.0, 1.0},
		"  inf -INF nan 0x1.8p+1":                   {"%05f %F %f %a", math.Inf(1), math.Inf(-1), math.NaN(), 3.0},
		"eight ch|ab|  x|é":                         {"%s|%.2s|%3c|%s", "eight ch", "abc", int('x'), "é"},
		"7   |3.1|0x10 (nil) 100%":                  {"%*d|%.*f|%p %p 100%%", -4, 7, 1, 3.14, 16, 0},
		"%y 0 %":                                    {"%y %d %"},
	} {
		if got := string(format(message(values...))); got != want {
			t.Errorf("%q gives %q, want %q", values[0], got, want)
		}
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("%*.*s %#99999999999999999999a %n%c", "text", 1<<31)
	f.Fuzz(func(t *testing.T, text, argument string, number int) {
		got := format(message(text, number, argument, number))
		if limit := len(text) + bytes.Count([]byte(text), []byte("%"))*(len(text)+len(argument)+2*maxField); len(got) > limit {
			t.Errorf("%d bytes from %q", len(got), text)
		}
	})
}
