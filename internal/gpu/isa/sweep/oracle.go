package main

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa/llvmmc"
)

// oracle batches questions to the disassembler. One that it has not yet put has an empty answer.
type oracle struct {
	gpu, features string
	answers       map[question]listing
	pending       []question
}

type question struct {
	layout *encoding.Layout
	words  encoding.Words
}

func (o *oracle) ask(l *encoding.Layout, words encoding.Words) listing {
	q := question{l, words}
	answer, known := o.answers[q]
	if !known {
		o.answers[q] = listing{}
		o.pending = append(o.pending, q)
	}
	return answer
}

// settle repeats work until every question that it asks has had its answer.
func (o *oracle) settle(work func()) error {
	for work(); len(o.pending) > 0; work() {
		insts := make([][]uint32, len(o.pending))
		for i, q := range o.pending {
			insts[i] = q.words[:q.layout.Size/4]
		}
		results, err := llvmmc.Disassemble(o.gpu, o.features, insts)
		if err != nil {
			return err
		}
		for i, q := range o.pending {
			o.answers[q] = parseListing(results[i], q.layout.Format)
		}
		o.pending = nil
	}
	return nil
}

// listing is a printed instruction taken apart.
type listing struct {
	llvmmc.Result
	mnemonic  string
	operands  []string
	modifiers []string
}

var (
	comment  = regexp.MustCompile(`/\*.*?\*/`)
	token    = regexp.MustCompile(`(?:[^\s,(\[]|\([^)]*\)|\[(?:[^\[\]]|\[[^\]]*\])*\])+`)
	operand  = regexp.MustCompile(`^(?:-|\||\d|\[v|[sva]\d|[sva]\[|(?:sext|neg|lit|lit64|hwreg|sendmsg|gpr_idx)\(|(?:vcc|vcc_lo|off|null)$)`)
	register = regexp.MustCompile(`\b([sva])(?:(\d+)|\[(\d+):(\d+)\])`)
)

func parseListing(r llvmmc.Result, format encoding.Format) listing {
	text := comment.ReplaceAllString(r.Text, "")
	if x, y, dual := strings.Cut(text, " :: "); dual {
		text = x
		if format == encoding.DualY {
			text = y
		}
	}
	l := listing{Result: r}
	for i, t := range token.FindAllString(text, -1) {
		switch {
		case i == 0:
			l.mnemonic = t
		case operand.MatchString(t):
			l.operands = append(l.operands, t)
		default:
			l.modifiers = append(l.modifiers, t)
		}
	}
	return l
}

func (l listing) operand(i int) string {
	if i < len(l.operands) {
		return l.operands[i]
	}
	return ""
}

// parseRegister reads an operand such as -v[4:5]. The file is empty if it names no register.
func parseRegister(text string) (file string, first, count int) {
	m := register.FindStringSubmatch(text)
	if m == nil {
		return "", 0, 1
	}
	first, _ = strconv.Atoi(m[2] + m[3])
	last, _ := strconv.Atoi(m[2] + m[4])
	return m[1], first, last - first + 1
}
