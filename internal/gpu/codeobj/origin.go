package codeobj

import (
	"slices"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Origin is the access of the optimised IR that an instruction was made from. Reading it takes all of the IR,
// so it is for explaining a failure.
type Origin struct {
	Operation
	Frames []Frame

	limited    bool // a fence that orders only some address spaces
	isStep     bool // false for the start of a block, a barrier and a call
	isBarrier  bool
	isCall     bool
	finished   int // when a depth-first walk left it; only a step back to the head of a loop leads to a later one
	block      *Origin
	next, prev []*Origin
	// copies has all of one kind and place, as unrolling makes them. Nothing tells which of them an instruction is from.
	copies []*Origin
}

// originTable gives each function's origins by the addresses of its instructions.
type originTable struct {
	sync.Mutex
	module    func() map[string][]*Origin // by symbol, in order
	functions map[*Function]map[uint64]*Origin
}

// Origin returns nil for an instruction that is no access, and where there is no IR or the compiler has lost its place.
func (o *Object) Origin(address uint64) *Origin {
	function := o.FunctionAt(address)
	if o.origins == nil || function == nil {
		return nil
	}
	o.origins.Lock()
	defer o.origins.Unlock()
	if o.origins.functions[function] == nil {
		o.origins.functions[function] = o.matchOrigins(function, o.origins.module()[function.Symbol])
	}
	return o.origins.functions[function][address]
}

func (o *Object) matchOrigins(function *Function, origins []*Origin) map[uint64]*Origin {
	byLine := map[int][]*Origin{}
	for _, origin := range origins {
		if len(origin.Frames) > 0 {
			byLine[origin.Frames[0].Line] = append(byLine[origin.Frames[0].Line], origin)
		}
	}
	for _, sameLine := range byLine {
		for _, origin := range sameLine {
			if origin.copies == nil {
				origin.findCopies(sameLine)
			}
		}
	}
	matched, claimed := map[uint64]*Origin{}, map[*Origin]bool{}
	var clauses [][]isa.Inst
	// The size of a wave changes the operands of instructions, but not their kinds.
	code := isa.NewDecoder(o.Target, o.Target.WaveSize()).Append(nil, function.Code, function.Address)
	for i := range code {
		in := &code[i]
		if in.Op.Name == "s_clause" && o.Target.Family >= target.GFX10 {
			const longest = 64
			clauses = append(clauses, code[i+1:min(len(code), i+2+int(in.Imm())%longest)])
		}
		if !in.Op.IsAccess() {
			continue
		}
		if frames := o.Frames(in.Addr); len(frames) > 0 && frames[0].Line != 0 {
			matched[in.Addr] = originAmong(byLine[frames[0].Line], frames, in)
			claimed[matched[in.Addr]] = true
		}
	}
	for _, clause := range clauses {
		matchClause(clause, origins, matched, claimed)
	}
	return matched
}

func (origin *Origin) isAt(frames []Frame) bool {
	return slices.EqualFunc(origin.Frames, frames, func(a, b Frame) bool { return a.Line == b.Line && a.Column == b.Column })
}

func (origin *Origin) findCopies(candidates []*Origin) {
	copies := slices.DeleteFunc(slices.Clone(candidates), func(o *Origin) bool { return o.Operation != origin.Operation || !o.isAt(origin.Frames) })
	for _, o := range copies {
		o.copies = copies
	}
}

// originAmong prefers a deliberate access, where a macro has put several in one place.
func originAmong(candidates []*Origin, frames []Frame, in *isa.Inst) (found *Origin) {
	for _, origin := range candidates {
		if origin.isAt(frames) && origin.becomes(in) && (found == nil || found.Order == NotAtomic && origin.Order != NotAtomic) {
			found = origin
		}
	}
	return found
}

// becomes allows for an update that is a loop, which starts with a load.
func (origin *Origin) becomes(in *isa.Inst) bool {
	switch in.Op.Class {
	case isa.Store:
		return origin.Kind == Store
	case isa.Load:
		return origin.Kind == Load || origin.Kind == Update
	}
	return origin.Kind == Update
}

// matchClause mends the line table, which gives all of a clause the place of its first instruction. The others come from
// the accesses of the same block that no instruction has claimed, if there are just as many of those.
func matchClause(clause []isa.Inst, origins []*Origin, matched map[uint64]*Origin, claimed map[*Origin]bool) {
	if len(clause) < 2 || matched[clause[0].Addr] == nil {
		return
	}
	first, rest := matched[clause[0].Addr], clause[1:]
	isFree := func(o *Origin) bool {
		return o.block == first.block && o.isStep && !claimed[o] && o.becomes(&clause[0]) && len(o.Frames) > 0
	}
	at := slices.Index(origins, first)
	// The accesses that follow the first are likelier than any that the compiler has moved it past.
	var free []*Origin
	for _, o := range origins[at+1:] {
		if isFree(o) {
			free = append(free, o)
		} else if o.block != first.block || o.Kind >= Fence {
			break
		}
	}
	if len(free) != len(rest) {
		free = slices.DeleteFunc(slices.Clone(origins), func(o *Origin) bool { return !isFree(o) })
	}
	for i := 0; i < len(rest) && len(free) == len(rest); i++ {
		matched[rest[i].Addr], claimed[free[i]] = free[i], true
	}
}

// LeadsTo reports whether control can go from any copy of this access to one of another without passing a barrier.
func (origin *Origin) LeadsTo(other *Origin) bool {
	var pending []*Origin
	for _, o := range origin.copies {
		pending = append(pending, o.next...)
	}
	for reached := map[*Origin]bool{}; len(pending) > 0; pending = pending[1:] {
		if o := pending[0]; !reached[o] && !o.isBarrier {
			reached[o], pending = true, append(pending, o.next...)
			if len(o.copies) > 0 && o.copies[0] == other.copies[0] {
				return true
			}
		}
	}
	return false
}

// FencesBetween returns the fences on the ways from one access to another, but for those that order only LDS.
// The ways go round a loop only if they must. Either access may be nil, and the ways then start at the nearest plain
// store, or end at the nearest plain access.
func FencesBetween(earlier, later *Origin) (fences []Operation) {
	after, before := reachable(earlier, later, true, false), reachable(later, earlier, false, false)
	if earlier == nil || later == nil || !after[later] {
		after, before = reachable(earlier, later, true, true), reachable(later, earlier, false, true)
	}
	// Two waves may have taken different branches, or be in different functions.
	if earlier != nil && later != nil && !after[later] {
		return append(FencesBetween(earlier, nil), FencesBetween(nil, later)...)
	}
	if before == nil {
		before = after
	}
	for o := range before {
		if o.Kind == Fence && !o.limited && (after == nil || after[o]) {
			fences = append(fences, o.Operation)
		}
	}
	return fences
}

// reachable returns what lies after or before an access, as far as another.
func reachable(from, to *Origin, forwards, roundLoops bool) map[*Origin]bool {
	if from == nil {
		return nil
	}
	reached := map[*Origin]bool{}
	for pending := []*Origin{from}; len(pending) > 0; pending = pending[1:] {
		at, steps := pending[0], pending[0].prev
		if forwards {
			steps = at.next
		}
		for _, o := range steps {
			if goesOn := (at.finished > o.finished) == forwards && at != o; reached[o] || !goesOn && !roundLoops {
				continue
			}
			isPlain := o.isStep && o.Order == NotAtomic && (o.Kind == Store || forwards && o.Kind < Fence)
			if reached[o] = true; o != from && o != to && (to != nil || !isPlain) {
				pending = append(pending, o)
			}
		}
	}
	return reached
}
