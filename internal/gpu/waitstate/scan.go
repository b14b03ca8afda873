package waitstate

import (
	"cmp"
	"sort"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Code is one function.
type Code struct {
	Table     *Table
	Insts     []isa.Inst
	Summaries []Summary // one for each instruction; Hazards may add to them
	// Destination returns the instruction that a branch goes to, if that lies in the function.
	Destination func(branch int) (int, bool)

	// touched holds the vector registers that each instruction names, in a function with products.
	touched []registerGroups
}

// NewCode prepares a function whose branches all name their destination.
func NewCode(table *Table, insts []isa.Inst) *Code {
	c := &Code{Table: table, Insts: insts, Summaries: make([]Summary, len(insts))}
	for i := range insts {
		table.Summarise(&insts[i], &c.Summaries[i])
	}
	c.Destination = func(branch int) (int, bool) {
		address, named := insts[branch].Target()
		to, found := sort.Find(len(insts), func(i int) int { return cmp.Compare(address, insts[i].Addr) })
		return to, named && found && insts[branch].Op.Class != isa.Call
	}
	return c
}

// Watch is what is still to be feared of one instruction, some way down a path that starts at it.
type Watch struct {
	first int
	// held are the registers of a product, without which no instruction need be judged. It is 0 for any other first.
	held    registerGroups
	between kinds
	alive   ruleSet
	passed  [2]uint8 // of each unit
}

// remembered are the kinds that any rule looks for between a pair.
const remembered = trans | mfma | dgemm | accRead | accWrite | slow | plainVALU

// Over reports whether no later instruction can come too soon.
func (w Watch) Over() bool { return w.alive == 0 }

// Watch starts to watch what follows an instruction.
func (c *Code) Watch(first int) Watch {
	w := Watch{first: first, alive: c.Summaries[first].opens}
	if c.touched != nil && c.Summaries[first].kinds.has(matrix) {
		w.held = c.instruction(first).held()
	}
	return w
}

// Hazards returns the pairs that are too close on any path, in the order of their first instruction.
// A path ends at a call and at a return. Each hazard is counted as if those before it on its path had been padded.
func (c *Code) Hazards() []Hazard {
	if c.Table.target.Family == target.GFX12 {
		c.markRewrites()
	}
	var closable ruleSet
	var all kinds
	for i := range c.Summaries {
		closable, all = closable|c.Summaries[i].closes, all|c.Summaries[i].kinds
	}
	if all.has(matrix) {
		c.findTouched()
	}
	s := search{Code: c}
	for i := range c.Summaries {
		if alive := c.Summaries[i].opens & closable; alive != 0 && !c.isOverAtOnce(i, alive) {
			w := c.Watch(i)
			w.alive = alive
			s.follow(w, i+1)
		}
	}
	return s.found
}

// isOverAtOnce spares most instructions a search: their rules are short, and what follows them straight cannot close any.
func (c *Code) isOverAtOnce(first int, alive ruleSet) bool {
	lasting, states := &c.Table.lasting[waitStates], uint8(0)
	for i := first + 1; i < len(c.Summaries) && alive != 0; i++ {
		s := &c.Summaries[i]
		if alive&s.closes != 0 || s.kinds.has(jumps) {
			return false
		}
		states = min(states+s.states, horizon)
		alive &= lasting[states]
	}
	return true
}

type search struct {
	*Code
	found []Hazard
	// jumped holds the jumps that have been followed for the instruction in hand.
	jumped []arrival
}

type arrival struct {
	Watch
	at int
}

func (s *search) follow(w Watch, i int) {
	for ; !w.Over() && i < len(s.Summaries); i++ {
		if h := s.Step(&w, i); h != nil {
			s.found = append(s.found, *h)
		}
		if !s.Summaries[i].kinds.has(jumps) || w.Over() {
			continue
		}
		if to, inside := s.Destination(i); inside && s.isNew(arrival{w, to}) {
			s.follow(w, to)
		}
		if s.Insts[i].Op.Class != isa.CondBranch {
			return
		}
	}
}

func (s *search) isNew(a arrival) bool {
	if len(s.jumped) > 0 && s.jumped[0].first != a.first {
		s.jumped = s.jumped[:0]
	}
	for _, old := range s.jumped {
		if old.at == a.at && old.between == a.between && old.alive&a.alive == a.alive && old.passed[0] <= a.passed[0] && old.passed[1] <= a.passed[1] {
			return false
		}
	}
	s.jumped = append(s.jumped, a)
	return true
}

// Step takes a watch past instruction i. It returns the gravest hazard of which i is the second instruction, or nil.
func (c *Code) Step(w *Watch, i int) (h *Hazard) {
	s, t := &c.Summaries[i], c.Table
	apart := w.held != 0 && w.held&c.touched[i] == 0 && !s.kinds.has(fmaF64) // which alone needs no shared register
	if due := w.alive & s.closes; due != 0 && !apart {
		if h = c.judge(w, i, due); h != nil && h.Doubt == "" {
			w.pad(h)
		}
	}
	if s.kinds.has(leaves) {
		w.alive = 0
	}
	k := s.kinds.with(laterTrans, (s.kinds & w.between).has(trans))
	if k.has(t.interrupting) && !apart {
		w.alive &^= c.endedAt(w, i, k)
	}
	w.between |= k & remembered
	w.passed[waitStates] = min(w.passed[waitStates]+s.states, horizon)
	if k.has(valu) {
		w.passed[vectorInstructions]++
	}
	w.alive &= t.lasting[waitStates][w.passed[waitStates]] & t.lasting[vectorInstructions][w.passed[vectorInstructions]]
	return h
}

func (w *Watch) pad(h *Hazard) {
	if h.rule.cure != "" {
		w.alive = 0
	} else {
		w.passed[h.rule.unit] = uint8(h.need)
	}
}

func (c *Code) instruction(i int) instruction { return instruction{&c.Insts[i], &c.Summaries[i]} }

func (c *Code) judge(w *Watch, i int, due ruleSet) (gravest *Hazard) {
	p := pair{c.instruction(w.first), c.instruction(i), w.between}
	for ; due != 0; due &= due - 1 {
		r := &c.Table.rules[due.lowest()]
		if !r.link(p) {
			continue
		}
		h := Hazard{First: w.first, Second: i, rule: r, need: r.need, has: int(w.passed[r.unit])}
		if r.vary != nil {
			h.need = r.vary(p)
		}
		if h.Missing() <= 0 {
			continue
		}
		if h.Doubt = r.doubtOf(p, h.Missing()); h.Outweighs(gravest) {
			gravest = new(h)
		}
	}
	return gravest
}

// endedAt returns the rules that instruction i ends early.
func (c *Code) endedAt(w *Watch, i int, k kinds) (ended ruleSet) {
	for rest := w.alive; rest != 0; rest &= rest - 1 {
		r := &c.Table.rules[rest.lowest()]
		if k.has(r.endedBy) || k.has(r.supersededBy) && c.supersedes(i, w.first) {
			ended |= rest & -rest
		}
	}
	return ended
}

func (c *Code) supersedes(later, first int) bool {
	result := c.Insts[first].Dst[0]
	if carry := c.Insts[first].Dst[1]; carry.File == isa.Scalar && result.File != isa.Scalar {
		result = carry
	}
	if result.Is(isa.Scalar, isa.VCC) {
		result.Count = 1 // a wave of 32 lanes writes only the low half, and LLVM takes that for the whole
	}
	return covers(c.Insts[later].Dst[0], result) || covers(c.Insts[later].Dst[1], result)
}
