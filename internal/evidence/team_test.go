package evidence

import (
	"fmt"
	"slices"
	"strings"
)

// team is a program for workgroups of several waves: barriers, LDS, and atomics whose result nobody reads.
// Each wave runs one of the parts with one lane, folds what it reads into r, and stores r at its end.
type team struct {
	discipline    discipline
	groups, waves int
	rounds        int // times that a wave runs its part
	parts         [][]move
	memory        string
}

// discipline says how a team synchronises.
type discipline uint8

const (
	careless   discipline = iota // any order, scope and barrier
	sequential                   // every access is seq_cst
	phased                       // plain accesses, with __syncthreads between any two that conflict
)

const (
	maxTeamWaves = 4
	globalCells  = 3 // the first two share a line
	ldsCells     = 2
)

var cellWords = [globalCells]int{0, 1, lineWords}

// move is one statement. Cells from globalCells on are in LDS.
type move struct {
	*verb
	cell    int
	value   uint32
	order   order
	scope   scope
	returns bool
	ifOdd   bool // only if r is odd
}

// verb is what a move does to a cell. A barrier has no apply.
type verb struct {
	name  string
	apply func(old, value uint32) uint32
}

var (
	reading     = &verb{"load_n", func(old, _ uint32) uint32 { return old }}
	writing     = &verb{"store_n", func(_, v uint32) uint32 { return v }}
	writingByte = &verb{"store_n", func(old, v uint32) uint32 { return old&^0xff00 | v<<8 }}
	swapping    = &verb{"exchange_n", writing.apply}
	// These two repeat for as long as they find their value.
	polling     = &verb{"load_n", reading.apply}
	locking     = &verb{"exchange_n", writing.apply}
	fullBarrier = &verb{name: "__syncthreads()"}
	bareBarrier = &verb{name: "__builtin_amdgcn_s_barrier()"}
	// Any two moves with the same one of these verbs commute.
	updates = []*verb{
		{"fetch_add", func(old, v uint32) uint32 { return old + v }},
		{"fetch_sub", func(old, v uint32) uint32 { return old - v }},
		{"fetch_or", func(old, v uint32) uint32 { return old | v }},
		{"fetch_and", func(old, v uint32) uint32 { return old & v }},
		{"fetch_xor", func(old, v uint32) uint32 { return old ^ v }},
		{"fetch_min", func(old, v uint32) uint32 { return min(old, v) }},
		{"fetch_max", func(old, v uint32) uint32 { return max(old, v) }},
	}
)

const cellStart = 2 // so that every update can change a cell

func generateTeam(b build, seed int) *team {
	d := newDice(seed)
	p := &team{discipline: pick(d, careless, careless, careless, sequential, sequential, phased), groups: 1, waves: pick(d, 2, 2, 3), rounds: pick(d, 1, 1, 1, 2)}
	p.memory = pick(d, "coarse", "coarse", "coarse", "fine")
	cells := []int{0, 0, 1, 2, 3, 3, 4}
	if b.mode == "-mtgsplit" || d.oneIn(3) {
		cells = cells[:4]
	}
	cells = []int{pick(d, cells...), pick(d, cells...), pick(d, cells...)}
	if p.discipline == phased {
		p.writePhases(d, slices.Compact(slices.Sorted(slices.Values(cells))))
		return p
	}
	if d.oneIn(2) {
		p.groups, p.waves = 2, pick(d, 1, 2, 2)
	}
	p.parts = make([][]move, pick(d, 1, 2, 2, p.groups*p.waves, p.groups*p.waves, p.groups*p.waves))
	favourite := pick(d, updates...)
	for i := range p.parts {
		for accesses := max(pick(d, 6, 8, 10)/(p.groups*p.waves*p.rounds), 1); accesses > 0; {
			m := p.randomMove(d, pick(d, cells...), favourite)
			if p.parts[i] = append(p.parts[i], p.perhapsWaiting(d, m, cells)...); m.apply != nil {
				accesses--
			}
		}
		if p.discipline == sequential { // a wave that just ends would open a barrier with its stores still on their way
			p.parts[i] = append(p.parts[i], move{verb: fullBarrier})
		}
	}
	return p
}

func (p *team) randomMove(d dice, cell int, favourite *verb) move {
	m := move{cell: cell, value: 1 + d.Uint32N(4), ifOdd: d.oneIn(6), order: seqCst, scope: agent}
	m.verb = pick(d, reading, reading, reading, reading, reading, writing, writing, writingByte, swapping, favourite, favourite, favourite, pick(d, updates...))
	m.returns = m.verb == reading || m.action() == swap && d.oneIn(5)
	if d.oneIn(5) {
		m.verb = fullBarrier
	}
	if p.discipline == careless && d.oneIn(8) {
		m.verb = bareBarrier
	}
	if p.discipline == careless {
		orders := event{action: m.action()}.orders()
		m.order, m.scope = pick(d, orders[0], orders[0], pick(d, orders...)), pick(d, workgroup, agent, agent, system)
	}
	return m
}

// perhapsWaiting puts some moves of a sequential team behind a poll, or under a lock.
func (p *team) perhapsWaiting(d dice, m move, cells []int) []move {
	const locked = 9
	on := func(v *verb, value uint32) move {
		return move{verb: v, cell: cells[0], value: value, order: seqCst, scope: agent}
	}
	switch {
	case p.discipline != sequential:
	case d.oneIn(8):
		return []move{on(polling, cellStart), m}
	case d.oneIn(6):
		return []move{on(locking, locked), m, on(writing, 1)}
	}
	return []move{m}
}

func (m move) spins() bool { return m.verb == polling || m.verb == locking }

// writePhases lets each cell, between two barriers, be read by all, updated by all in one way, or owned by one.
func (p *team) writePhases(d dice, cells []int) {
	p.parts = make([][]move, p.waves)
	for range 2 + d.IntN(3-p.rounds) {
		for _, cell := range cells {
			shared, owner := pick(d, reading, pick(d, updates...), nil), d.IntN(p.waves)
			for wave := range p.waves {
				m := move{verb: shared, cell: cell, value: 1 + d.Uint32N(4), scope: workgroup}
				if wave == owner && shared == nil {
					m.verb = pick(d, writing, writingByte)
				}
				if m.returns = m.verb == reading; m.verb != nil && !d.oneIn(4) {
					m.order = event{action: m.action()}.orders()[0]
					p.parts[wave] = append(p.parts[wave], m)
				}
			}
		}
		for wave := range p.waves {
			p.parts[wave] = append(p.parts[wave], move{verb: fullBarrier})
		}
	}
}

func (m move) action() action {
	switch m.verb {
	case reading, polling:
		return load
	case writing, writingByte:
		return store
	}
	return swap
}

func (m move) String() string {
	text := m.name
	if m.apply != nil {
		text = m.expression()
	}
	if m.apply != nil && m.returns {
		text = "r = r * 7 + " + text
	}
	if m.spins() {
		text = fmt.Sprintf("while (%s == %d) {}", text, m.value)
	}
	if m.ifOdd {
		text = "if (__builtin_amdgcn_readfirstlane(r) & 1) " + text
	}
	return text + `; asm volatile("" ::: "memory");`
}

func (m move) expression() string {
	place := fmt.Sprintf("lds[%d + zero]", m.cell-globalCells)
	if m.cell < globalCells {
		place = fmt.Sprintf("m[%d]", cellWords[m.cell])
	}
	if m.verb == writingByte {
		place = fmt.Sprintf("((unsigned char *)&%s)[1]", place)
	}
	if m.action() == swap {
		return fmt.Sprintf("__scoped_atomic_%s(&%s, %du, %s, %s)", m.name, place, m.value, m.order, m.scope)
	}
	return event{action: m.action(), value: int(m.value), order: m.order, scope: m.scope}.expression(place)
}

func teamSource(b build, seed int) string {
	p := generateTeam(b, seed)
	var body strings.Builder
	if slices.ContainsFunc(slices.Concat(p.parts...), func(m move) bool { return m.cell >= globalCells }) {
		fmt.Fprintf(&body, "  __shared__ unsigned lds[2];\n  if (threadIdx.x == 0) lds[0] = lds[1] = %d;\n  __syncthreads();\n", cellStart)
	}
	for i, part := range p.parts {
		fmt.Fprintf(&body, "  if (id %% %d == %d) _Pragma(\"nounroll\") for (int i = 0; i < %d; i++) {\n", len(p.parts), i, p.rounds)
		for _, m := range part {
			fmt.Fprintf(&body, "    %s\n", m)
		}
		body.WriteString("  }\n")
	}
	return fmt.Sprintf(`// wavecheck: grid=%d block=%d args=(m, seen)
// wavecheck: buffer m u32[128] = %d kind=%s
// wavecheck: buffer seen u32[%d] kind=uncached
extern "C" __global__ void team_%d(unsigned *m, unsigned *seen) {
  unsigned id = blockIdx.x * %d + __builtin_amdgcn_readfirstlane(threadIdx.x / %d), r = 0, zero;
  if (threadIdx.x %% %[8]d) return;
  asm volatile("v_mov_b32 %%0, 0" : "=v"(zero));
  m += zero;
%s  if (r) seen[id * %d] = r;
}
`, p.groups, (p.waves-1)*b.waveSize()+1, cellStart, p.memory, maxTeamWaves*lineWords, seed, p.waves, b.waveSize(), body.String(), lineWords)
}
