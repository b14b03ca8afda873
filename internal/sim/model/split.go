package model

import (
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// splitAndAsk fills st.pieces, one for each line or tearing unit (rule 2), and asks the policy which are deferred.
// It reports whether the order of issue matters to the other waves of the CU.
func (st *Stepper) splitAndAsk(g *Group, w *Wavefront, t *Transfer) (contends bool) {
	if t.IsAtomic() && t.Operands.Global != 0 && isLocalAtomic(st.Target, &t.Access) {
		st.Assumes(AtomicsReachL2)
	}
	st.split(t)
	for i := range st.pieces {
		p := &st.pieces[i]
		p.Collides = st.lanesCollide(t, p)
		if p.Line = st.Policy.DefersLine(g, w, t, p); p.Line == nil {
			continue
		}
		contends = contends || p.Line.Contended && t.Path == VectorPath && g.Kernel.SharesQueue && len(g.Waves) > 1
		if p.isWide() {
			st.Relied |= WideAccessWhole
		}
	}
	return contends
}

func (p *Piece) isWide() bool {
	chunks := 0
	for range p.Bytes.chunks() {
		chunks++
	}
	return chunks > 1
}

func (st *Stepper) split(t *Transfer) {
	r, unit := t.Operands, st.unitBytes
	if t.Path == ScalarPath {
		unit = min(unit, scalarLineBytes)
	} else if t.IsAtomic() {
		unit = max(unit, uint64(r.Bytes))
	}
	if r.Contiguous && r.Global != 0 {
		size, firstLane := uint64(r.Bytes), uint64(bits.TrailingZeros64(r.Global))
		start := r.Addr[0][firstLane]
		end := start + size*uint64(bits.OnesCount64(r.Global))
		for addr := start &^ (unit - 1); addr < end; addr += unit {
			from, to := max(start, addr), min(end, addr+unit)
			lanes := (uint64(1)<<((to-1-start)/size+1) - 1<<((from-start)/size)) << firstLane
			st.pieces = append(st.pieces, Piece{Addr: addr, size: unit, Lanes: lanes, Bytes: st.BytesOf(from, to)})
		}
		return
	}
	for lane := range members(r.Global) {
		start, size := r.Addr[0][lane], uint64(r.BytesOf(lane))
		for addr := start &^ (unit - 1); addr < start+size; addr += unit {
			p := st.pieceAt(addr, unit)
			p.Lanes |= 1 << lane
			p.Bytes = p.Bytes.Or(st.BytesOf(max(start, addr), min(start+size, addr+unit)))
		}
	}
}

// BytesOf returns the bytes from one address up to another, within one line.
func (m *Machine) BytesOf(from, to uint64) Bytes {
	line := m.LineOf(from)
	return byteRange(from-line, to-line)
}

func (st *Stepper) pieceAt(addr, size uint64) *Piece {
	for i := len(st.pieces) - 1; i >= 0; i-- {
		if st.pieces[i].Addr == addr {
			return &st.pieces[i]
		}
	}
	st.pieces = append(st.pieces, Piece{Addr: addr, size: size})
	return &st.pieces[len(st.pieces)-1]
}

// Upcoming returns the global requests of the instruction that a wave waits to issue. Their lines allow for any use.
func (st *Stepper) Upcoming(g *Group, w *Wavefront) (transfers []*Transfer) {
	in, operands := w.Registers.Next(), new(wave.Request)
	if in.Class != wave.Memory || w.Registers.Prepare(in, operands) != nil {
		return nil
	}
	t := Transfer{Instr: in, Operands: operands, Access: st.AccessOf(g.Kernel, in), Serial: w.Serial + 1}
	st.pieces = st.pieces[:0]
	st.split(&t)
	for _, t.Piece = range st.pieces {
		t.Line = &AnyUse
		transfers = append(transfers, new(t))
	}
	return transfers
}

// Pieces returns the global ones of the instruction that is being issued, for Listener.OnIssue.
func (st *Stepper) Pieces() []Piece { return st.pieces }
