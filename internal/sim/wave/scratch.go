package wave

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// pageWords is how many words of each lane a page holds.
const pageWords = 4

// scratch is the private memory of a wave's lanes. Clones share it until one of them writes.
type scratch struct {
	limit uint64 // bytes for each lane
	table *pageTable
}

// pageTable holds the pages that have been written. Once frozen, it and its pages never change.
type pageTable struct {
	pages  []*page
	owned  []bool // by page: no other table has it
	frozen atomic.Bool
	hash   atomic.Uint64 // 0 if not known
}

type page struct {
	words [pageWords]row
	hash  atomic.Uint64 // 0 if not known
}

func (s *scratch) share() {
	if s.table != nil && !s.table.frozen.Load() {
		s.table.frozen.Store(true)
	}
}

// readable returns the word at an offset, in every lane.
func (s *scratch) readable(offset uint64) *row {
	if n := offset / 4 / pageWords; s.table != nil && n < uint64(len(s.table.pages)) && s.table.pages[n] != nil {
		return &s.table.pages[n].words[offset/4%pageWords]
	}
	return &noBits
}

func (s *scratch) writable(offset uint64) *row {
	if s.table == nil {
		s.table = &pageTable{}
	} else if s.table.frozen.Load() {
		s.table = &pageTable{pages: slices.Clone(s.table.pages), owned: make([]bool, len(s.table.pages))}
	}
	t, n := s.table, int(offset/4/pageWords)
	if missing := n + 1 - len(t.pages); missing > 0 {
		t.pages, t.owned = append(t.pages, make([]*page, missing)...), append(t.owned, make([]bool, missing)...)
	}
	if !t.owned[n] {
		own := new(page)
		if t.pages[n] != nil {
			own.words = t.pages[n].words
		}
		t.pages[n], t.owned[n] = own, true
	}
	forget(&t.hash)
	forget(&t.pages[n].hash)
	return &t.pages[n].words[offset/4%pageWords]
}

func forget(hash *atomic.Uint64) {
	if hash.Load() != 0 {
		hash.Store(0)
	}
}

func (s *scratch) hash(lanes int) uint64 {
	if s.table == nil {
		return 0
	}
	if known := s.table.hash.Load(); known != 0 {
		return known
	}
	var h hasher
	for n, p := range s.table.pages {
		if p == nil {
			continue
		}
		if p.hash.Load() == 0 {
			var contents hasher
			for i := range p.words {
				contents = contents.words(p.words[i][:lanes])
			}
			p.hash.Store(uint64(contents))
		}
		h = h.add(uint64(n), p.hash.Load())
	}
	s.table.hash.Store(uint64(h))
	return uint64(h)
}

func (s *scratch) load(lane uint, offset uint64, data []byte) {
	for len(data) > 0 {
		word, size := s.readable(offset)[lane], uint64(4)
		if offset%4 == 0 && len(data) >= 4 {
			le.PutUint32(data, word)
		} else {
			data[0], size = byte(word>>(offset%4*8)), 1
		}
		data, offset = data[size:], offset+size
	}
}

func (s *scratch) store(lane uint, offset uint64, data []byte) {
	for len(data) > 0 {
		word, size := &s.writable(offset)[lane], uint64(4)
		if shift := offset % 4 * 8; shift == 0 && len(data) >= 4 {
			*word = le.Uint32(data)
		} else {
			*word, size = *word&^(0xff<<shift)|uint32(data[0])<<shift, 1
		}
		data, offset = data[size:], offset+size
	}
}

// accessScratch performs a request's Private lanes.
func (w *Wave) accessScratch(r *Request) error {
	lo, _ := span(r.Private)
	uniform := true
	for lane := range setBits(r.Private) {
		offset := r.Addr[0][lane]
		if offset+uint64(r.Bytes) > w.scratch.limit {
			return &FaultError{fmt.Sprintf("lane %d accesses %d bytes at offset %d of its %d bytes of scratch memory",
				lane, r.Bytes, int32(offset), w.scratch.limit)}
		}
		uniform = uniform && offset == r.Addr[0][lo]
	}
	if offset := r.Addr[0][lo]; uniform && offset%4 == 0 && r.Bytes >= 4 && r.Instr.Op.Class != isa.Atomic {
		w.moveScratchRows(r, offset)
		return nil
	}
	for lane := range setBits(r.Private) {
		w.accessScratchLane(r, lane)
	}
	return nil
}

// moveScratchRows loads or stores whole words at one offset in every lane, as a spill does.
func (w *Wave) moveScratchRows(r *Request, offset uint64) {
	in := r.Instr
	for word := range r.Bytes / 4 {
		if at := offset + 4*uint64(word); in.Op.Class == isa.Load {
			merge(w.vector(in.destination, word), w.scratch.readable(at), r.Private, allBits)
		} else {
			merge(w.scratch.writable(at), w.vector(in.Data(), word), r.Private, allBits)
		}
	}
}

func (w *Wave) accessScratchLane(r *Request, lane uint) {
	offset, class := r.Addr[0][lane], r.Instr.Op.Class
	if class == isa.Store {
		w.scratch.store(lane, offset, r.Lane(int(lane)))
		return
	}
	var buffer [16]byte
	value := buffer[:r.Bytes]
	w.scratch.load(lane, offset, value)
	w.DeliverBytes(r.Instr, int(lane), 0, value)
	if class == isa.Atomic {
		r.Atomic(int(lane), value)
		w.scratch.store(lane, offset, value)
	}
}
