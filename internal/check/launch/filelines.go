package launch

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/wavecheck/wavecheck/internal/finding"
)

const keySeparator = "\x00"

func (f launchFile) errorf(path []string, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if len(path) > 0 {
		err = fmt.Errorf("%s: %w", strings.Join(path, "."), err)
	}
	return errorAt(f.locate(path), err)
}

// locate returns the line of an entry or, if it has none of its own, of the nearest one around it.
func (f launchFile) locate(path []string) finding.Location {
	at := finding.Location{File: f.path}
	for ; at.Line == 0 && len(path) > 0; path = path[:len(path)-1] {
		at.Line = f.lines[strings.Join(path, keySeparator)+keySeparator]
	}
	return at
}

// indexLines finds the line of each table header and key, and refuses those past the limits.
// It leaves syntax errors to the decoder.
func (f launchFile) indexLines(text []byte) error {
	var parser unstable.Parser
	parser.Reset(text)
	at, counted := finding.Location{File: f.path, Line: 1}, 0
	header, lengths, keyCount := "", map[string]int{}, 0
	for parser.NextExpression() {
		node, path := parser.Expression(), ""
		if node.Kind == unstable.KeyValue {
			path = header
		}
		for keys := node.Key(); keys.Next() && len(path) <= maxKeyBytes; {
			offset := int(keys.Node().Raw.Offset)
			at.Line, counted = at.Line+bytes.Count(text[counted:offset], []byte("\n")), offset
			path += string(keys.Node().Data) + keySeparator
			if node.Kind == unstable.ArrayTable && keys.IsLast() {
				lengths[path]++
			}
			if length := lengths[path]; length > 0 {
				path += strconv.Itoa(length-1) + keySeparator
			}
		}
		switch {
		case nesting(node, &keyCount) > maxNesting:
			return errorAt(at, fmt.Errorf("a value is nested more than %d deep", maxNesting))
		case keyCount > maxKeys:
			return errorAt(at, fmt.Errorf("more than %d keys", maxKeys))
		case len(path) > maxKeyBytes:
			return errorAt(at, fmt.Errorf("a key is longer than %d bytes", maxKeyBytes))
		case node.Kind != unstable.KeyValue:
			header = path
		}
		f.lines[path] = at.Line
	}
	return nil
}

// nesting counts the arrays and the parts of keys on the longest way down from a node, and adds up the keys.
func nesting(node *unstable.Node, keyCount *int) int {
	own, deepest := 0, 0
	if node.Kind == unstable.Array {
		own++
	}
	for children := node.Children(); children.Next(); {
		if children.Node().Kind == unstable.Key {
			own++
			*keyCount++
		}
		deepest = max(deepest, nesting(children.Node(), keyCount))
	}
	return own + deepest
}
