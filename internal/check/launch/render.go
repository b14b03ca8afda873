package launch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// render writes a TOML value in the syntax of a comment.
func render(entry any) string {
	var text strings.Builder
	renderTo(&text, entry)
	return text.String()
}

func renderTo(text *strings.Builder, entry any) {
	switch entry := entry.(type) {
	case []any:
		text.WriteByte('{')
		for i, item := range entry {
			text.WriteString(strings.Repeat(", ", min(i, 1)))
			renderTo(text, item)
		}
		text.WriteByte('}')
	case table:
		text.WriteByte('{')
		for i, key := range slices.Sorted(maps.Keys(entry)) {
			text.WriteString(strings.Repeat(", ", min(i, 1)) + key + "=")
			renderTo(text, entry[key])
		}
		text.WriteByte('}')
	case float64:
		text.WriteString(strings.ToLower(fmt.Sprint(entry)))
		if !strings.ContainsAny(fmt.Sprint(entry), ".eIN") {
			text.WriteString(".0") // so that it is not taken for an integer
		}
	default:
		fmt.Fprint(text, entry)
	}
}
