package monitor

import (
	"math/bits"
	"sync"

	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// journal holds what a dispatch has overwritten, so that it can be run again from the same memory.
type journal struct {
	mutex sync.Mutex
	pages map[*page]*savedPage
}

// savedPage is one page as it was before a dispatch wrote to it, or, once swapped, as the dispatch left it.
type savedPage struct {
	journal   *journal
	address   uint64
	memory    []byte           // the page's own bytes
	written   bitmap           // only these are swapped: the host or another stream may be writing the others
	contents  *[pageBytes]byte // nil for zeros
	unwritten *bitmap
}

var (
	spareContents = sync.Pool{New: func() any { return new([pageBytes]byte) }}
	spareSaved    = sync.Pool{New: func() any { return new(savedPage) }}
	zeroPage      [pageBytes]byte
)

// save comes before a write to some bytes of the page that starts at an offset in an allocation.
// It reports whether the dispatch had written none of them.
func (j *journal) save(p *page, a *memory.Allocation, offset, from, to uint64) (isFirst bool) {
	if p.saved == nil || p.saved.journal != j {
		p.saved = j.open(p, a, offset)
	}
	return !p.saved.written.add(from, to)
}

func (j *journal) open(p *page, a *memory.Allocation, offset uint64) *savedPage {
	j.mutex.Lock()
	s := j.pages[p]
	known := s != nil
	if !known {
		s = spareSaved.Get().(*savedPage)
		j.pages[p] = s
	}
	j.mutex.Unlock()
	if known {
		return s
	}
	*s = savedPage{journal: j, address: a.Base + offset, memory: a.Bytes[offset:min(offset+pageBytes, uint64(len(a.Bytes)))], unwritten: p.unwritten}
	if p.unwritten != nil && p.unwritten != &wholePage {
		s.unwritten = new(*p.unwritten)
	}
	if string(s.memory) != string(zeroPage[:len(s.memory)]) {
		s.contents = spareContents.Get().(*[pageBytes]byte)
		copy(s.contents[:], s.memory)
	}
	return s
}

// swap exchanges what the dispatch wrote with what was there before. It returns the pages that memory held.
func (j *journal) swap() Pages {
	taken := make(Pages, len(j.pages))
	for p, s := range j.pages {
		var held [pageBytes]byte
		copy(held[:], s.memory)
		if s.contents == nil {
			s.contents = new([pageBytes]byte)
		}
		s.restoreBytes()
		*s.contents = held
		taken[s.address] = s.contents[:len(s.memory)]
		s.swapUnwritten(p)
	}
	return taken
}

func (s *savedPage) restoreBytes() {
	for word, set := range &s.written {
		for set != 0 {
			start := bits.TrailingZeros64(set)
			length := bits.TrailingZeros64(^(set >> start))
			copy(s.memory[64*word+start:][:length], s.contents[64*word+start:])
			set &^= wordMask(uint64(start), uint64(start+length))
		}
	}
}

func (s *savedPage) swapUnwritten(p *page) {
	if s.unwritten == nil && p.unwritten == nil {
		return
	}
	var before bitmap
	if s.unwritten != nil {
		before = *s.unwritten
	}
	now := p.ownUnwritten()
	s.unwritten = new(*now)
	for i, written := range &s.written {
		now[i] = now[i]&^written | before[i]&written
	}
	p.tidy()
}

// close lets the journal's memory be used again.
func (j *journal) close() {
	for p, s := range j.pages {
		if p.tidy(); p.saved == s {
			p.saved = nil
		}
		if s.contents != nil {
			spareContents.Put(s.contents)
		}
		s.journal, s.memory = nil, nil
		spareSaved.Put(s)
	}
	clear(j.pages)
}
