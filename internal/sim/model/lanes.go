package model

import (
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// lanesCollide reports whether the order of the lanes of a piece can change what it does (rule 2).
func (st *Stepper) lanesCollide(t *Transfer, p *Piece) bool {
	r := t.Operands
	if st.limits.KeepsLaneOrder || !t.Writes() || r.Contiguous || bits.OnesCount64(p.Lanes) < 2 || t.IsAtomic() && Commutes(t.Instr) {
		return false
	}
	// Lanes nearly always come in rising order, and then none overlaps another.
	var end uint64
	rising := r.Parts == 1
	for lane := range members(p.Lanes) {
		rising, end = rising && r.Addr[0][lane] >= end, r.Addr[0][lane]+uint64(r.Bytes)
	}
	if rising || !overlapsItself(r, p.Lanes, t.IsAtomic()) {
		return false
	}
	return !t.IsAtomic() || !st.Assumes(LaneOrder)
}

// overlapsItself reports whether two lanes store different values to one byte or, for an atomic, touch one at all.
func overlapsItself(r *wave.Request, lanes uint64, atomic bool) bool {
	type span struct {
		addr uint64
		lane int
		data []byte
	}
	var buffer [128]span
	spans := buffer[:0]
	for lane := range members(lanes) {
		for part := range r.Parts {
			spans = append(spans, span{r.Addr[part][lane], lane, r.Lane(lane)[part*r.Bytes:][:r.BytesOf(lane)]})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return int(int64(a.addr - b.addr)) })
	for i := 1; i < len(spans); i++ {
		a, b := spans[i-1], spans[i]
		if a.lane == b.lane || b.addr-a.addr >= uint64(len(a.data)) {
			continue
		}
		common := a.data[b.addr-a.addr:]
		if size := min(len(common), len(b.data)); atomic || !slices.Equal(common[:size], b.data[:size]) {
			return true
		}
	}
	return false
}

// Commutes reports whether an instruction is an atomic that returns nothing, and whose executions leave the same
// result in any order.
func Commutes(in *wave.Instr) bool {
	switch op := in.Op; op.Atomic {
	case isa.AtomicAdd, isa.AtomicSub, isa.AtomicAnd, isa.AtomicOr, isa.AtomicXor, isa.AtomicMin, isa.AtomicMax:
		return !in.Returns() && op.AtomicType <= isa.AtomicSigned
	}
	return false
}

// exchangeDownwards is exchange with the highest lane first.
func (st *Stepper) exchangeDownwards(g *Group, w *Wavefront, t *Transfer, in window) (changed bool) {
	st.downwards = false
	one := *t
	for rest := t.Lanes; rest != 0; rest &^= one.Lanes {
		one.Lanes = 1 << (bits.Len64(rest) - 1)
		changed = st.exchange(g, w, &one, in, false) || changed
	}
	return changed
}

// Stored returns what a store writes to a line of global memory or of LDS.
func (t *Transfer) Stored(line uint64) (contents Line) {
	r := t.Operands
	for lane := range members(t.Lanes) {
		for part := range r.Parts {
			for i, value := range r.Lane(lane)[part*r.Bytes:][:r.BytesOf(lane)] {
				if offset := r.Addr[part][lane] + uint64(i) - line; offset < uint64(len(contents)) {
					contents[offset] = value
				}
			}
		}
	}
	return contents
}
