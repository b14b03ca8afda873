package launch

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// A value is what the user wrote for an argument or for the contents of memory. It gets its type when it is encoded.
type value interface{ fmt.Stringer }

// thisDevice is the number of the GPU that runs a launch.
type thisDevice struct{}

// list gives the elements of an array or the members of a struct. Either all of them have names or none.
type list struct {
	items []value
	names []string
}

// factors is a product of numbers and settings.
type factors []string

// typed is a scalar that names its own type.
type typed struct {
	scalar  *codeobj.Type
	operand value
}

// place is a buffer, a variable or a part of one. As a value, it is a pointer.
type place struct {
	name   string
	device int // a number, or one of the words in devices.go
	path   []selector
}

// selector is one of .member, [from] and [from:to].
type selector struct {
	member   string
	from, to int
	isRange  bool
}

func (thisDevice) String() string { return "device" }
func (f factors) String() string  { return strings.Join(f, "*") }
func (t typed) String() string    { return fmt.Sprintf("%s(%s)", t.scalar.Name, t.operand) }
func (l list) String() string     { return "{" + l.join() + "}" }

func (l list) join() string {
	parts := make([]string, len(l.items))
	for i, item := range l.items {
		parts[i] = item.String()
		if l.names != nil {
			parts[i] = l.names[i] + "=" + parts[i]
		}
	}
	return strings.Join(parts, ", ")
}

func (p place) String() string {
	text := p.name
	if p.device != anyDevice {
		text += "@" + deviceText(p.device)
	}
	for _, s := range p.path {
		switch {
		case s.member != "":
			text += "." + s.member
		case s.isRange:
			text += fmt.Sprintf("[%d:%d]", s.from, s.to)
		default:
			text += fmt.Sprintf("[%d]", s.from)
		}
	}
	return text
}

var (
	namePattern   = `[A-Za-z_$][\w$]*(?:::[A-Za-z_$][\w$]*)*`
	numberPattern = `[-+]?(?:inf\b|0[xXbBoO][[:xdigit:]_]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)`
	nameToken     = regexp.MustCompile(`^` + namePattern)
	numberToken   = regexp.MustCompile(`^` + numberPattern)
	suffixToken   = regexp.MustCompile(`^(?i:f|u?l{0,2})\b`) // C++'s, which says nothing: the place has a type
	productToken  = regexp.MustCompile(`^\w+(?:\s*\*\s*\w+)+`)
	memberLabel   = regexp.MustCompile(`^\.?(` + namePattern + `)\s*=`)
	keywords      = map[string]value{
		"true": number("1"), "false": number("0"), "null": number("0"), "nan": number("nan"), "device": thisDevice{},
	}
	closers = map[string]string{"{": "}", "[": "]", "(": ")"}
)

// valueParser reads a value by recursive descent.
type valueParser struct {
	rest  string
	depth int
}

func parseValue(text string) (value, error) {
	p := valueParser{rest: strings.TrimSpace(text)}
	v, err := p.value()
	if err == nil && p.rest != "" {
		return nil, p.expected("the end of the value")
	}
	return v, err
}

func parsePlace(text string) (place, error) {
	v, err := parseValue(text)
	p, ok := v.(place)
	if err == nil && !ok {
		err = fmt.Errorf("expected a buffer or a variable, found %s", excerpt(text))
	}
	return p, err
}

func (p *valueParser) expected(what string) error {
	return fmt.Errorf("expected %s, found %s", what, excerpt(p.rest))
}

// excerpt quotes the start of the user's text for a message.
func excerpt(text string) string {
	if text == "" {
		return "nothing"
	}
	return fmt.Sprintf("%.40q", text)
}

func (p *valueParser) skip(n int) { p.rest = strings.TrimSpace(p.rest[n:]) }

func (p *valueParser) accept(punctuation string) bool {
	found := strings.HasPrefix(p.rest, punctuation)
	if found {
		p.skip(len(punctuation))
	}
	return found
}

func (p *valueParser) take(token *regexp.Regexp) string {
	text := token.FindString(p.rest)
	p.skip(len(text))
	return text
}

func (p *valueParser) value() (value, error) {
	for opener, closer := range closers {
		if p.accept(opener) {
			return p.list(closer)
		}
	}
	if text := p.take(productToken); text != "" {
		return factors(strings.Fields(strings.ReplaceAll(text, "*", " "))), nil
	}
	if text := p.take(numberToken); text != "" {
		p.take(suffixToken)
		return number(text), nil
	}
	p.accept("&")
	name := p.take(nameToken)
	switch {
	case name == "":
		return nil, p.expected("a value")
	case keywords[name] != nil:
		return keywords[name], nil
	case name == "iota":
		return p.sequence()
	case name == "file" && p.accept("("):
		return p.file()
	case p.accept("("):
		return p.typed(name)
	}
	return p.place(name)
}

func (p *valueParser) list(closer string) (list, error) {
	var l list
	if p.depth++; p.depth > maxNesting {
		return l, fmt.Errorf("value is nested more than %d deep", maxNesting)
	}
	for !p.accept(closer) {
		if label := memberLabel.FindStringSubmatch(p.rest); label != nil {
			p.skip(len(label[0]))
			l.names = append(l.names, label[1])
		}
		item, err := p.value()
		if err != nil {
			return l, err
		}
		l.items = append(l.items, item)
		if !p.accept(",") && !strings.HasPrefix(p.rest, closer) {
			return l, p.expected(fmt.Sprintf("a comma or %q", closer))
		}
	}
	p.depth--
	if l.names != nil && len(l.names) != len(l.items) {
		return l, fmt.Errorf("name all members of a struct or none")
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(l.names))); len(distinct) != len(l.names) {
		return l, fmt.Errorf("a member of a struct is given twice")
	}
	return l, nil
}

func (p *valueParser) sequence() (value, error) {
	bounds := []number{"0", "1"}
	if p.accept("(") {
		given, err := p.list(")")
		if err != nil {
			return nil, err
		}
		for i, item := range given.items {
			n, ok := item.(number)
			if !ok || i >= len(bounds) || given.names != nil {
				return nil, fmt.Errorf("expected iota(START) or iota(START, STEP), with numbers")
			}
			bounds[i] = n
		}
	}
	return sequence{bounds[0], bounds[1]}, nil
}

func (p *valueParser) typed(name string) (value, error) {
	scalar := scalarTypes[name]
	if scalar == nil {
		return nil, fmt.Errorf("unknown scalar type %q (expected %s)", name, scalarNames)
	}
	operands, err := p.list(")")
	if err != nil {
		return nil, err
	}
	if len(operands.items) != 1 || operands.names != nil {
		return nil, fmt.Errorf("expected one value in %s(...)", name)
	}
	return typed{scalar, operands.items[0]}, nil
}

func (p *valueParser) place(name string) (value, error) {
	at := place{name: name, device: anyDevice}
	var err error
	if p.accept("@") {
		at.device, err = p.device()
	}
	for err == nil {
		var s selector
		switch {
		case len(at.path) > maxNesting:
			err = fmt.Errorf("place is nested more than %d deep", maxNesting)
		case p.accept("["):
			s, err = p.subscript()
		case p.accept("."):
			if s.member = p.take(nameToken); s.member == "" {
				err = p.expected("the name of a member")
			}
		default:
			return at, nil
		}
		at.path = append(at.path, s)
	}
	return nil, err
}

func (p *valueParser) device() (int, error) {
	if device, isWord := deviceWords[nameToken.FindString(p.rest)]; isWord {
		p.take(nameToken)
		return device, nil
	}
	return p.index()
}

func (p *valueParser) subscript() (s selector, err error) {
	s.from, err = p.index()
	if s.isRange = err == nil && p.accept(":"); s.isRange {
		s.to, err = p.index()
	}
	if err == nil && !p.accept("]") {
		err = p.expected(`"]"`)
	}
	return s, err
}

var digits = regexp.MustCompile(`^\d+`)

func (p *valueParser) index() (int, error) {
	n, err := strconv.Atoi(digits.FindString(p.rest))
	if err != nil {
		return 0, p.expected("an index")
	}
	p.take(digits)
	return n, nil
}
