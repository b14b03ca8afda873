package launch

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// comment is a run of launch lines, with the start of the declaration that follows them.
type comment struct {
	statements []statement
	header     string // up to the body, or the label
	file       string
	lines      []int // that the header lies on
}

// scanner finds the launch comments of preprocessed source, LLVM IR or assembly.
type scanner struct {
	isSource bool
	at       finding.Location
	closer   string // that ends the block comment or raw string around the current line
	open     *comment
	comments []*comment
}

var lineMarker = regexp.MustCompile(`^# (\d+) ("(?:[^"\\]|\\.)*")`)

func scanComments(path, text string, isSource bool) ([]*comment, error) {
	s := scanner{isSource: isSource, at: finding.Location{File: path}}
	for line := range strings.Lines(strings.TrimPrefix(text, string(byteOrderMark))) {
		s.at.Line++
		if s.followMarker(line) {
			continue
		}
		code, remarks := s.split(strings.TrimRight(line, "\r\n"))
		if err := s.add(strings.TrimSpace(code), remarks); err != nil {
			return nil, errorAt(s.at, err)
		}
	}
	return s.comments, nil
}

// followMarker reports whether a line is the preprocessor's note of where the next one came from.
func (s *scanner) followMarker(line string) bool {
	if s.closer != "" || !strings.HasPrefix(line, "# ") {
		return false
	}
	match := lineMarker.FindStringSubmatch(line)
	if match != nil {
		next, _ := strconv.Atoi(match[1])
		s.at = finding.Location{File: unquote(match[2]), Line: next - 1}
	}
	return match != nil
}

// split separates a line's code from the text of its comments.
func (s *scanner) split(line string) (code string, remarks []string) {
	var kept strings.Builder
	for line != "" {
		taken := 1
		switch {
		case s.closer != "":
			inside, rest, closed := strings.Cut(line, s.closer)
			if s.closer == "*/" && !strings.Contains(inside, "//") {
				remarks = append(remarks, inside)
			}
			if line = rest; closed {
				s.closer = ""
			}
			continue
		case strings.HasPrefix(line, "//"), !s.isSource && (line[0] == ';' || strings.HasPrefix(line, "# ")):
			return kept.String(), append(remarks, line)
		case strings.HasPrefix(line, "/*"):
			s.closer, line = "*/", line[2:]
			continue
		case s.isSource && strings.HasPrefix(line, `R"`) && strings.Contains(line, "("):
			delimiter, rest, _ := strings.Cut(line[2:], "(")
			s.closer, line = ")"+delimiter+`"`, rest
			continue
		case line[0] == '"', s.isSource && line[0] == '\'':
			taken = literalLength(line)
		}
		kept.WriteString(line[:taken])
		line = line[taken:]
	}
	return kept.String(), remarks
}

// literalLength measures the string or character that starts a text. A lone quote, as in 1'000, is one byte.
func literalLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 1
}

func (s *scanner) add(code string, remarks []string) error {
	for _, remark := range remarks {
		text, marked, err := launchText(remark, s.open != nil && s.open.header == "")
		if err != nil {
			return err
		}
		if !marked {
			continue
		}
		parsed, err := parseStatement(text)
		if err != nil {
			return err
		}
		if s.open == nil {
			s.open = &comment{}
			s.comments = append(s.comments, s.open)
		}
		parsed.at = s.at
		s.open.statements = append(s.open.statements, parsed)
	}
	if s.open != nil && code != "" {
		s.extendHeader(code)
	}
	return nil
}

func (s *scanner) extendHeader(code string) {
	const maxHeaderLines = 200
	c, ended := s.open, false
	switch {
	case s.isSource && code[0] == '#':
		return
	case s.isSource:
		if end := strings.IndexAny(code, "{;"); end >= 0 {
			code, ended = code[:end], true
		}
	case code[0] == '.' && !strings.HasSuffix(code, ":"):
		return // the directives before a label
	default:
		ended = true
	}
	c.header, c.file, c.lines = c.header+code+" ", s.at.File, append(c.lines, s.at.Line)
	if ended || len(c.lines) == maxHeaderLines {
		s.open = nil
	}
}
