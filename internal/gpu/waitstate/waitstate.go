// Package waitstate finds the pairs of instructions that stand closer together than the hardware allows.
//
// Nothing interlocks such a pair: the second instruction just gets an old register. Compilers pad their own code,
// but cannot see into inline assembly. The rules are those of LLVM's hazard recogniser and of AMD's ISA guides.
package waitstate

import (
	"fmt"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// rule is one kind of pair.
type rule struct {
	first, second kinds
	// link says whether the registers of a pair are related as the rule needs.
	link func(pair) bool
	// need is how much must lie between the two. With vary, it is the most that vary returns.
	need   int
	vary   func(pair) int
	unit   unit
	reason string

	// cure is the instruction that ends the hazard, where padding does not, or is not the best way.
	cure string
	// endedBy are the instructions that end it, wherever between the two they stand.
	endedBy kinds
	// supersededBy are those that do so by writing the whole of the first one's result again.
	supersededBy kinds

	doubts []doubt
}

// unit is what a rule counts.
type unit uint8

const (
	waitStates         unit = iota // any instruction is one, and s_nop N is N + 1
	vectorInstructions             // v_nop is one
)

// pair is two instructions, and the kinds of those between them.
type pair struct {
	first, second instruction
	between       kinds
}

type instruction struct {
	*isa.Inst
	*Summary
}

// Hazard is a pair that is too close on some path.
type Hazard struct {
	First, Second int // indexes of instructions
	// Doubt is set if LLVM would pad the pair, but the hardware may well not need it. It says why.
	Doubt string

	rule      *rule
	need, has int
}

// Missing is how many wait states, or vector instructions, the pair lacks.
func (h *Hazard) Missing() int { return h.need - h.has }

// Outweighs reports whether the hazard matters more than another, which may be nil.
func (h *Hazard) Outweighs(other *Hazard) bool {
	if other == nil || (h.Doubt == "") != (other.Doubt == "") {
		return other == nil || h.Doubt == ""
	}
	return h.Missing() > other.Missing()
}

// Cause says what the pair needs and why, given names for its instructions.
func (h *Hazard) Cause(first, second string) string {
	if h.rule.cure != "" {
		return fmt.Sprintf("%s follows %s with no %s between them, and %s", second, first, h.rule.cure, h.rule.reason)
	}
	noun := [...]string{"wait state", "vector instruction"}[h.rule.unit]
	if h.need != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%s needs %d %s after %s and has %d: %s", second, h.need, noun, first, h.has, h.rule.reason)
}

// Message is what a finding says of any hazard.
const Message = "an instruction comes sooner after another than the hardware allows"

// Remedy returns the advice, given the places of the two instructions.
func (h *Hazard) Remedy(first, second finding.Place) finding.Remedy {
	r := finding.Remedy{Action: finding.AddPadding, At: second, Other: first, Subject: h.rule.cure}
	if r.Subject == "" {
		r.Subject, r.Count = h.padding(), h.Missing()
	}
	return r
}

// padding returns the instructions, one on each line, that end the hazard if they stand between the two.
func (h *Hazard) padding() string {
	var lines []string
	for missing := h.Missing(); missing > 0; {
		if h.rule.unit == vectorInstructions {
			lines, missing = append(lines, "v_nop"), missing-1
		} else {
			lines, missing = append(lines, fmt.Sprint("s_nop ", min(missing, longestNop)-1)), missing-longestNop
		}
	}
	return strings.Join(lines, "\n")
}

// longestNop is the most wait states that one s_nop gives.
const longestNop = 16
