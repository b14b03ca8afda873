package heap

import (
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// PageIn lets kernels address a range of the process's own memory until PageOut, as XNACK does. What they can already
// address stays as it is.
func (v View) PageIn(name string, start, end uint64) error {
	if known := v.Space.Overlapping(start, int(end-start)); len(known) > 0 {
		if !known[0].HeldBy(v.Own) {
			return ErrSameAddress
		}
		before, after := known[0].Base, known[0].End()
		if start < before {
			if err := v.PageIn(name, start, before); err != nil {
				return err
			}
		}
		if after >= end {
			return nil
		}
		return v.PageIn(name, after, end)
	}
	a := &memory.Allocation{Name: name, Base: start, Bytes: make([]byte, end-start), Kind: target.Host, Holders: []memory.Process{v.Own}}
	v.mirrors[a] = &mirror{owner: v.Own, agreed: make([]byte, end-start), paged: true}
	return v.Space.Add(a)
}

// PageOut undoes every PageIn. It is for when no kernel runs, and all is reconciled: the program may unmap any of it.
func (h *Heap) PageOut() {
	for a, m := range h.mirrors {
		if m.paged {
			h.Space.Remove(a)
			delete(h.mirrors, a)
		}
	}
}
