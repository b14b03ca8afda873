package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// patch replaces parts of what a load returns. No instruction may touch those until a wait has covered the load,
// so they go into the registers then, by whichever way the rest has come.
type patch struct {
	instr  *wave.Instr
	load   stamp
	pieces []patchPiece
}

type patchPiece struct {
	lane, offset int
	value        []byte
}

func (v *visit) patch(lane, offset int, value []byte) {
	w := v.w
	if last := len(w.patches) - 1; last < 0 || w.patches[last].instr != v.r.Instr || w.patches[last].load != v.stamp {
		w.patches = append(w.patches, patch{instr: v.r.Instr, load: v.stamp})
	}
	p := &w.patches[len(w.patches)-1]
	p.pieces = append(p.pieces, patchPiece{lane, offset, value})
}

func (w *waveState) applyPatches(registers *wave.Wave) {
	w.patches = slices.DeleteFunc(w.patches, func(p patch) bool {
		if !w.own.done.covers(p.load) {
			return false
		}
		for _, piece := range p.pieces {
			registers.DeliverBytes(p.instr, piece.lane, piece.offset, piece.value)
		}
		return true
	})
}

// dropOverwrittenPatches is for a load that follows another into the same register with no wait between.
func (w *waveState) dropOverwrittenPatches(r *wave.Request) {
	for i := range w.patches {
		p := &w.patches[i]
		if !r.Instr.Returns() || !p.instr.Destination().Overlaps(r.Instr.Destination()) {
			continue
		}
		p.pieces = slices.DeleteFunc(p.pieces, func(piece patchPiece) bool {
			word := p.instr.Destination()
			word.Reg, word.Count = word.Reg+uint16(piece.offset/4), 1
			return r.Lanes>>piece.lane&1 != 0 && word.Overlaps(r.Instr.Destination())
		})
	}
}
