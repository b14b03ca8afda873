package waitstate

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// horizon is the number of wait states after which every hazard is taken to be over.
const horizon = 63

// ruleSet has a bit for each rule of a table.
type ruleSet uint32

// Table holds the rules of one target. It remembers what it has worked out, and is not safe for concurrent use.
type Table struct {
	target *target.Target
	rules  []rule
	// lasting holds, for each unit, the rules that still apply after so many of it.
	lasting [2][horizon + 1]ruleSet
	// interrupting are the kinds that can end a rule early.
	interrupting kinds

	opcodes  map[*isa.Opcode]*opcodeFacts
	products map[productKey]product
	roles    map[kinds]role
	spare    []registerGroups // the memory of Code.touched
}

// role holds the rules in which an instruction can come first, and those in which it can come second.
type role struct{ opens, closes ruleSet }

// opcodeFacts holds the kinds of an opcode, and the role of its latest instruction, which the next mostly shares.
type opcodeFacts struct {
	kinds, latest kinds
	role
}

type productKey struct {
	op     *isa.Opcode
	widest uint8
}

// Summary is what a table needs to know of an instruction, wherever that stands.
type Summary struct {
	kinds kinds
	role
	product
	states        uint8
	isDestination bool // of a branch; only markRewrites sets it
}

// NewTable returns the rules for code that was built for a target ID, such as gfx90a:xnack+.
func NewTable(t *target.Target, targetID string) *Table {
	table := &Table{
		target:  t,
		opcodes: map[*isa.Opcode]*opcodeFacts{}, products: map[productKey]product{}, roles: map[kinds]role{},
	}
	switch {
	case t.Family >= target.GFX10:
		table.rules = rulesFromGFX10(t)
	case strings.Contains(targetID, "xnack+"):
		table.rules = slices.Concat(rulesBeforeGFX10(t), replayRules)
	default:
		table.rules = rulesBeforeGFX10(t)
	}
	for k, r := range table.rules {
		table.interrupting |= r.endedBy | r.supersededBy
		for count := range horizon {
			for u := range table.lasting {
				if unit(u) != r.unit || count < r.need {
					table.lasting[u][count] |= 1 << k
				}
			}
		}
	}
	return table
}

// Summarise fills in the summary of an instruction.
func (t *Table) Summarise(in *isa.Inst, s *Summary) {
	if *s = (Summary{}); len(t.rules) == 0 {
		return
	}
	op, known := t.opcodes[in.Op]
	if !known {
		op = &opcodeFacts{kinds: kindsOfOpcode(in.Op)}
		t.opcodes[in.Op] = op
	}
	k := op.kinds.withOperands(in)
	if k != op.latest {
		op.latest, op.role = k, t.roleOf(k)
	}
	s.kinds, s.role, s.states = k, op.role, 1
	switch {
	case k.has(matrix):
		key := productKey{in.Op, max(in.Src[0].Count, in.Src[1].Count)}
		if s.product, known = t.products[key]; !known {
			s.product = productOf(t.target, in.Op.Name, k, key.widest)
			t.products[key] = s.product
		}
	case k.has(nop):
		s.states += uint8(in.Imm() % longestNop)
	}
}

func (t *Table) roleOf(k kinds) role {
	r, known := t.roles[k]
	if !known {
		for n := range t.rules {
			if k.has(t.rules[n].first) {
				r.opens |= 1 << n
			}
			if k.has(t.rules[n].second) {
				r.closes |= 1 << n
			}
		}
		t.roles[k] = r
	}
	return r
}

// lowest returns the number of the first rule of a set.
func (set ruleSet) lowest() int { return bits.TrailingZeros32(uint32(set)) }
