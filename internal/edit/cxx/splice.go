package cxx

import (
	"slices"
	"strings"
)

// spliced is a text whose continued lines are joined, as a compiler joins them before it looks for tokens.
type spliced struct {
	text    string
	joints  []int // offsets in text where something was removed
	removed []int // bytes removed up to and at each joint
}

func splice(text string) spliced {
	var s spliced
	var joined strings.Builder
	kept := 0
	for at := 0; ; {
		next := strings.IndexByte(text[at:], '\\')
		if next < 0 {
			break
		}
		at += next
		size := spliceSize(text[at:])
		if size > 0 {
			joined.WriteString(text[kept:at])
			kept = at + size
			s.joints, s.removed = append(s.joints, joined.Len()), append(s.removed, kept-joined.Len())
		}
		at += max(size, 1)
	}
	if s.text = text; kept > 0 {
		joined.WriteString(text[kept:])
		s.text = joined.String()
	}
	return s
}

// spliceSize measures the backslash, blanks and line break that text starts with. It is 0 if there is no line break.
func spliceSize(text string) int {
	rest := strings.TrimLeft(text[1:], " \t")
	for _, lineBreak := range []string{"\r\n", "\n", "\r"} {
		if strings.HasPrefix(rest, lineBreak) {
			return len(text) - len(rest) + len(lineBreak)
		}
	}
	return 0
}

// original is where a byte of the joined text came from.
func (s spliced) original(offset int) int {
	if after, _ := slices.BinarySearch(s.joints, offset+1); after > 0 {
		return offset + s.removed[after-1]
	}
	return offset
}

// Splices returns the line continuations inside a token. Whatever replaces the token must keep them, or lines move.
func (t Token) Splices() string {
	var kept string
	start, end := t.Bytes()
	for at := start; at < end; at++ {
		if t.File.Text[at] == '\\' {
			kept += t.File.Text[at : at+spliceSize(t.File.Text[at:end])]
		}
	}
	return kept
}
