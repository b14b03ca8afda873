package repair

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// addInstructions puts lines of assembly between two instructions, of which the user wrote one at least.
func (e *editor) addInstructions(r finding.Remedy) []way {
	lines := strings.Split(r.Subject, "\n")
	if toolchain.LanguageOf(r.At.File) == toolchain.Assembly {
		return e.addLines(r.At, lines)
	}
	return slices.Concat(e.insertInAssembly(e.chain(r.At), e.mnemonicAt(r.At), lines), e.endAssemblyWith(e.chain(r.Other), lines))
}

// addLines goes before an instruction in a file of assembly, and after any label on its line.
func (e *editor) addLines(at finding.Place, lines []string) []way {
	f := e.open(at.File)
	if f == nil || !f.editable {
		return nil
	}
	text := slices.Collect(strings.Lines(e.draft.text(f)))
	if at.Line < 1 || at.Line > len(text) {
		return nil
	}
	line := text[at.Line-1]
	lead := assemblyLead.FindStringSubmatch(line)
	separator := cmp.Or(line[len(strings.TrimRight(line, "\r\n")):], "\n") + lead[1]
	start := len(strings.Join(text[:at.Line-1], "")) + len(lead[0])
	return []way{{{file: f, Edit: patch.Edit{Start: start, End: start, Text: strings.Join(lines, separator) + separator}}}}
}

var assemblyLead = regexp.MustCompile(`^\x{feff}?(?:[ \t]*[\w.$]+:)*([ \t]*)`)

func (e *editor) mnemonicAt(p finding.Place) string {
	f, t := e.object.FunctionAt(p.Address), e.object.Target
	if f == nil {
		return ""
	}
	return isa.NewDecoder(t, t.WaveSize()).Append(nil, f.Code[p.Address-f.Address:], p.Address)[0].Op.Mnemonic
}

// assemblyTemplate returns the tokens that give the text of the asm statement that a chain ends in.
func assemblyTemplate(c chain) (template cxx.Span, ok bool) {
	if len(c) == 0 {
		return template, false
	}
	s := c[len(c)-1].statement
	opener, ok := s.Find("(")
	if !ok || !s.First().Is("asm", "__asm__") {
		return template, false
	}
	template = opener.Inside()
	if colon, found := template.Find(":", "::"); found {
		template = template.Before(colon)
	}
	return template, template.Len() > 0
}

// insertInAssembly gives a way for each instruction of an asm statement that has a mnemonic.
func (e *editor) insertInAssembly(c chain, mnemonic string, lines []string) (ways []way) {
	template, ok := assemblyTemplate(c)
	if !ok || mnemonic == "" || !e.mayChange(template.First()) {
		return nil
	}
	starts := regexp.MustCompile(`(?:^"|\\n)(?:\\t|\s)*(` + regexp.QuoteMeta(mnemonic) + `)`)
	for t := range template.Tokens() {
		offset, _ := t.Bytes()
		for _, match := range starts.FindAllStringSubmatchIndex(only(t).Source(), -1) {
			ways = append(ways, way{e.edit(t.File, offset+match[2], offset+match[2], strings.Join(lines, `\n\t`)+`\n\t`)})
		}
	}
	return ways
}

// endAssemblyWith adds last instructions to an asm statement. The compiler can put nothing before them.
func (e *editor) endAssemblyWith(c chain, lines []string) []way {
	template, ok := assemblyTemplate(c)
	if !ok {
		return nil
	}
	last, added := template.Last(), `\n\t`+strings.Join(lines, `\n\t`)
	if text, isString := strings.CutSuffix(last.Text(), `"`); isString && strings.HasPrefix(text, `"`) {
		return e.replace(only(last), text+added+`"`)
	}
	return e.replace(only(last), last.Text()+` "`+added+`"`)
}
