package launch

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// A statement is one line of a launch comment or one entry of a launch file, split but not yet interpreted.
type statement struct {
	verb     string // empty for settings
	operands []string
	value    string // what follows the operands and an equals sign
	options  []option
	at       finding.Location
}

type option struct{ key, text string }

// verbForm is the shape of the statements that start with one verb.
type verbForm struct {
	operands    int
	takesValue  bool
	description string
}

var verbs = map[string]verbForm{
	"buffer": {2, true, "buffer NAME TYPE[COUNT] = VALUE"},
	"set":    {1, true, "set PLACE = VALUE"},
	"expect": {1, true, "expect PLACE = VALUE"},
	"case":   {1, false, "case NAME"},
	"launch": {1, false, "launch KERNEL KEY=VALUE..."},
	"write":  {1, true, "write PLACE = VALUE"},
	"await":  {1, true, "await PLACE = VALUE"},
	"copy":   {1, true, "copy PLACE = PLACE"},
	"signal": {1, true, "signal PLACE = VALUE"},
}

var laterTypeWord = regexp.MustCompile(`^(char|short|int|long)\b`)

const verbNames = "buffer, set, expect, case, launch, write, await, copy or signal"

// parseStatement splits the text that follows "wavecheck:".
func parseStatement(text string) (statement, error) {
	var s statement
	words, err := splitWords(text)
	if err != nil {
		return s, err
	}
	if len(words) == 0 {
		return s, fmt.Errorf("the launch comment is empty (expected, for example, grid=2 block=64)")
	}
	if !startsWithOption(words) {
		if words, err = s.takeHead(words); err != nil {
			return s, err
		}
	}
	for ; len(words) > 0; words = words[3:] {
		if !startsWithOption(words) {
			return s, fmt.Errorf("expected KEY=VALUE, found %s", excerpt(words[0]))
		}
		if len(words) == 2 || words[2] == "=" || startsWithOption(words[2:]) {
			return s, fmt.Errorf("%s= has no value", words[0])
		}
		s.options = append(s.options, option{words[0], unquote(words[2])})
	}
	return s, nil
}

func startsWithOption(words []string) bool { return len(words) > 1 && words[1] == "=" }

// takeHead reads the verb, its operands and its value, and returns the words that are left.
func (s *statement) takeHead(words []string) ([]string, error) {
	form, known := verbs[words[0]]
	if !known {
		return nil, fmt.Errorf("expected KEY=VALUE or a statement (%s), found %s", verbNames, excerpt(words[0]))
	}
	s.verb, words = words[0], words[1:]
	if s.verb == "launch" && (len(words) == 0 || startsWithOption(words)) {
		words = slices.Insert(words, 0, "")
	}
	// A type such as unsigned int has several words.
	for s.verb == "buffer" && len(words) > 2 && laterTypeWord.MatchString(words[2]) {
		words = slices.Replace(words, 1, 3, words[1]+" "+words[2])
	}
	if len(words) < form.operands || slices.Contains(words[:form.operands], "=") {
		return nil, fmt.Errorf("expected %s", form.description)
	}
	for _, word := range words[:form.operands] {
		s.operands = append(s.operands, unquote(word))
	}
	words = words[form.operands:]
	if form.takesValue && len(words) > 1 && words[0] == "=" {
		s.value, words = words[1], words[2:]
		if s.value == "=" {
			return nil, fmt.Errorf("expected %s, with one equals sign", form.description)
		}
	}
	return words, nil
}

// splitWords splits at the spaces and around the equals signs that lie outside brackets and quotes. It stops at "//".
func splitWords(text string) ([]string, error) {
	var words []string
	start, depth, quoted := 0, 0, false
	endWord := func(end, next int) {
		if start < end {
			words = append(words, text[start:end])
		}
		start = next
	}
	text, _, _ = strings.Cut(text, "//")
	for i, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case strings.ContainsRune("([{<", r):
			depth++
		case strings.ContainsRune(")]}>", r):
			depth--
		case depth != 0:
		case r == '=':
			endWord(i, i+1)
			words = append(words, "=")
		case unicode.IsSpace(r):
			endWord(i, i+len(string(r)))
		}
	}
	if depth != 0 || quoted {
		return nil, fmt.Errorf("unbalanced brackets or quotes in %s", excerpt(text[start:]))
	}
	endWord(len(text), len(text))
	return words, nil
}

func unquote(word string) string {
	if text, err := strconv.Unquote(word); err == nil {
		return text
	}
	return word
}

// quote makes one word of a name.
func quote(name string) string {
	if words, err := splitWords(name); err != nil || len(words) != 1 || words[0] != name {
		return strconv.Quote(name)
	}
	return name
}

// errorAt puts a file and a line before an error.
func errorAt(at finding.Location, err error) error {
	switch {
	case err == nil, at.File == "":
		return err
	case at.Line == 0:
		return fmt.Errorf("%s: %w", at.File, err)
	}
	return fmt.Errorf("%s:%d: %w", at.File, at.Line, err)
}
