package waitstate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

func decode(o *codeobj.Object, f *codeobj.Function) []isa.Inst {
	return isa.NewDecoder(o.Target, o.Target.WaveSize()).Append(nil, f.Code, f.Address)
}

// shortened returns the hazards of some code with one unit less of the padding at instruction i.
func shortened(c *Code, i int) []Hazard {
	whole := c.Summaries[i]
	defer func() { c.Summaries[i] = whole }()
	c.Summaries[i] = Summary{states: whole.states - 1}
	return c.Hazards()
}

// difference names a way in which we knowingly differ from LLVM on a pair.
type difference struct {
	name    string
	applies func(p pair) bool
}

// needless lists the pairs that LLVM pads for no need of the hardware.
var needless = []difference{
	{"a carry-in, for which the ISA guides ask nothing", func(p pair) bool {
		return p.first.kinds.has(writesSGPR) && strings.Contains(p.second.Op.Name, "_co_ci_") && p.first.writes(p.second.Src[2])
	}},
	{"op_sel_hi of a packed operation, which LLVM mistakes for a shifted result", func(p pair) bool {
		return p.first.Op.Packed && p.second.kinds.has(valu) && touchesResult(p)
	}},
	{"DPP on the result of a load, for which a wait is needed anyway", func(p pair) bool {
		return p.first.kinds.has(memory) && p.second.kinds.has(dpp) && touchesResult(p)
	}},
	{"VCC from one scalar instruction to another", func(p pair) bool { return p.first.kinds.has(salu) && passesVCCOn(p) }},
	{"a register that DPP only overwrites", func(p pair) bool { return p.second.kinds.has(dpp) && overwritesResult(p) && !readsResult(p) }},
}

// tally counts how the padding of some code fares when it is shortened.
type tally struct {
	caught, noted int
	excused       map[string]int
}

func (n *tally) String() string {
	return fmt.Sprintf("%d caught, %d as notes, excused %v", n.caught, n.noted, n.excused)
}

// judge requires that code which LLVM has padded is clean, and that none of its padding can be shortened.
func (n *tally) judge(t *testing.T, c *Code, isPadding func(*isa.Inst) bool, stricter, laxer []difference) {
	t.Helper()
	applies := func(list []difference, first, second int) bool {
		k := slices.IndexFunc(list, func(d difference) bool {
			return d.applies(pair{first: c.instruction(first), second: c.instruction(second)})
		})
		if k >= 0 {
			n.excused[list[k].name]++
		}
		return k >= 0
	}
	if found := c.Hazards(); len(found) > 0 {
		if h := found[0]; !applies(stricter, h.First, h.Second) {
			t.Errorf("LLVM does not pad this, but %s\n%s", h.Cause("the first", "the second"), listing(c, h.First, h.Second))
		}
		return
	}
	for i := range c.Insts {
		if !isPadding(&c.Insts[i]) {
			continue
		}
		found := shortened(c, i)
		second := i + slices.IndexFunc(c.Insts[i:], func(in isa.Inst) bool { return !isPadding(&in) && in.Op.Class != isa.Nop })
		first := i // LLVM pads right before the second instruction, so the first is one of the last few that are no padding
		excused := false
		for tried := 0; len(found) == 0 && !excused && tried < 2 && first > 0; {
			if first--; !isPadding(&c.Insts[first]) {
				tried, excused = tried+1, applies(laxer, first, second)
			}
		}
		switch {
		case slices.ContainsFunc(found, func(h Hazard) bool { return h.Doubt == "" }):
			n.caught++
		case len(found) > 0:
			n.noted++
		case !excused:
			t.Errorf("shortening %v is not caught\n%s", &c.Insts[i], listing(c, first, second))
			return
		}
	}
}

func listing(c *Code, first, last int) (text string) {
	for i := first; i <= last; i++ {
		text += "\t" + c.Insts[i].String() + "\n"
	}
	return text
}
