package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
)

// colour is the parameter of a terminal's escape sequence.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "1;31"
	green  colour = "1;32"
	yellow colour = "1;33"
	cyan   colour = "1;36"
)

var severityColours = map[finding.Severity]colour{finding.Error: red, finding.Warning: yellow, finding.Note: cyan}

var verdictColours = map[finding.Verdict]colour{
	finding.Verified: green, finding.Failed: red, finding.NoBugFound: yellow, finding.Unsupported: yellow,
}

// printer writes text. Its writer keeps the first error until it is flushed.
type printer struct {
	out     *bufio.Writer
	style   Style
	sources source.Files
}

// part is a run of text in one colour.
type part struct {
	colour colour
	text   string
}

func (p *printer) line(parts ...part) {
	for _, part := range parts {
		text := printable(part.text)
		if p.style.Colour && part.colour != plain && text != "" {
			text = "\x1b[" + string(part.colour) + "m" + text + "\x1b[0m"
		}
		_, _ = p.out.WriteString(text)
	}
	_ = p.out.WriteByte('\n')
}

// labelled prints text beside a label, with its later lines under the first.
func (p *printer) labelled(label, text string) {
	const width = len("cause: ")
	label = fmt.Sprintf("%-*s", width, label+": ")
	for line := range strings.Lines(text) {
		p.line(part{bold, label}, part{plain, strings.TrimSuffix(line, "\n")})
		label = strings.Repeat(" ", len(label))
	}
}

// printable keeps names and source lines, which are the input's, from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\t", "    "))
}

// PrintError writes why a command stopped. The text may quote the input.
func PrintError(w io.Writer, err error) {
	p := &printer{out: bufio.NewWriter(w)}
	for line := range strings.Lines("wavecheck: " + err.Error()) {
		p.line(part{plain, strings.TrimRight(line, "\r\n")})
	}
	_ = p.out.Flush()
}

// Number writes a count with separators: 12,345.
func Number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// Plural writes a count and its noun: 1 site, 2 sites.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

func position(l finding.Location) string {
	if l.Line == 0 {
		return l.File
	}
	return fmt.Sprintf("%s:%d", l.File, l.Line)
}
