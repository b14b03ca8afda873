package monitor

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// cell is what is remembered of some bytes.
type cell struct {
	write stamp
	// others holds two loads that are as far apart as any. One may instead be the plain write that an atomic replaced.
	others [2]stamp
	polled bool // a deliberate load has read it
}

// equals is ==, which the compiler would make a call.
func (c *cell) equals(other *cell) bool {
	return c.write == other.write && c.others[0] == other.others[0] && c.others[1] == other.others[1] && c.polled == other.polled
}

const (
	pageShift = 12
	pageBytes = 1 << pageShift
)

// page is the shadow of 4 KiB. Its granules are as large as the alignment of its accesses allows, and those with
// equal cells mostly share one, so a wave's access to a run of memory costs one cell.
type page struct {
	mutex       sync.Mutex    // taken only while workgroups run on several cores
	generation  uint32        // of its cells
	latestWave  uint32        // that its cells may name
	firstWrites []firstWrites // later than all in its cells
	listedBy    uint32        // the wave of the last of those
	saved       *savedPage
	unwritten   *bitmap // nil if no byte is

	shift   uint8
	newest  uint16 // the entry last written
	free    uint16 // a chain of unused entries, each as its index plus one
	index   []uint16
	entries []entry
	values  *[pageBytes]byte // see valueKept
}

type entry struct {
	cell
	granules uint16 // that refer to it
	nextFree uint16
}

func (p *page) reset(generation uint32) {
	p.generation, p.shift, p.newest, p.free = generation, pageShift, 0, 0
	p.latestWave, p.firstWrites = 0, p.firstWrites[:0]
	p.index, p.entries = append(p.index[:0], 0), append(p.entries[:0], entry{granules: 1})
}

// refine splits the granules until some offsets, or'ed together, lie between two.
func (p *page) refine(offsets uint64) {
	shift := uint8(bits.TrailingZeros64(offsets))
	by, before := p.shift-shift, len(p.index)
	p.index, p.shift = slices.Grow(p.index, before<<by-before)[:before<<by], shift
	for end := before; end > 0; {
		start, entry := end-1, p.index[end-1]
		for start > 0 && p.index[start-1] == entry {
			start--
		}
		fill(p.index[start<<by:end<<by], entry)
		end = start
	}
	for i := range p.entries {
		p.entries[i].granules <<= by
	}
}

// granules returns those of some of the page's bytes.
func (p *page) granules(from, to uint64) []uint16 {
	if (from|to)&(1<<(p.shift&63)-1) != 0 {
		p.refine(from | to)
	}
	return p.index[from>>(p.shift&63) : to>>(p.shift&63)]
}

// update brings an access to the cells of some of the page's bytes. base is the address of its first.
func (p *page) update(v *visit, base, from, to uint64) {
	if len(p.firstWrites) > 0 {
		p.enterFirstWrites()
	}
	p.latestWave = max(p.latestWave, v.stamp.wave)
	granules := p.granules(from, to)
	for shift := p.shift & 63; len(granules) > 0; {
		old, n := granules[0], lengthOfRun(granules)
		v.from, v.to = base+from, base+from+uint64(n)<<shift
		if next := p.entries[old].cell; v.meet(&next) {
			p.assign(granules[:n], &next)
		}
		granules, from = granules[n:], from+uint64(n)<<shift
	}
}

// assign gives another cell to granules that share one.
func (p *page) assign(granules []uint16, c *cell) {
	old, count := granules[0], uint16(len(granules))
	switch newest := &p.entries[p.newest]; {
	case newest.granules > 0 && newest.equals(c):
		newest.granules += count
	case p.entries[old].granules == count:
		p.entries[old].cell, p.newest = *c, old
		return
	case p.free != 0:
		p.newest = p.free - 1
		p.free, p.entries[p.newest] = p.entries[p.newest].nextFree, entry{cell: *c, granules: count}
	default:
		if len(p.entries) == cap(p.entries) {
			p.entries = slices.Grow(p.entries, min(3*len(p.entries), len(p.index)+1-len(p.entries)))
		}
		p.newest, p.entries = uint16(len(p.entries)), append(p.entries, entry{cell: *c, granules: count})
	}
	fill(granules, p.newest)
	e := &p.entries[old]
	if e.granules -= count; e.granules == 0 {
		e.nextFree, p.free = p.free, old+1
	}
}

// lengthOfRun counts the leading elements that are equal.
func lengthOfRun(index []uint16) int {
	n := 1
	for four := [4]uint16{index[0], index[0], index[0], index[0]}; n+4 <= len(index) && [4]uint16(index[n:]) == four; {
		n += 4
	}
	for n < len(index) && index[n] == index[0] {
		n++
	}
	return n
}

func fill(index []uint16, value uint16) {
	for four := [4]uint16{value, value, value, value}; len(index) >= 4; index = index[4:] {
		*(*[4]uint16)(index) = four
	}
	for i := range index {
		index[i] = value
	}
}

// shadow holds the pages of an allocation, which it makes as they are touched.
type shadow struct {
	blank  bool // the allocation began unwritten
	chunks []atomic.Pointer[[]page]
}

const chunkPages = 64

func newShadow(a *memory.Allocation, blank bool) *shadow {
	return &shadow{blank, make([]atomic.Pointer[[]page], len(a.Bytes)/(chunkPages*pageBytes)+1)}
}

// MarkUnwritten says that a new allocation holds nothing that a program may rely on. Others count as written.
func MarkUnwritten(a *memory.Allocation) { a.Shadow.Store(newShadow(a, true)) }

func shadowOf(a *memory.Allocation) *shadow {
	if a.Shadow.Load() == nil {
		a.Shadow.CompareAndSwap(nil, newShadow(a, false))
	}
	return a.Shadow.Load().(*shadow)
}

// page returns the one that holds an offset in an allocation of some size.
func (s *shadow) page(offset uint64, size int) *page {
	number := offset >> pageShift
	chunk := &s.chunks[number/chunkPages]
	if chunk.Load() == nil {
		pages := make([]page, min(chunkPages, (size-1)>>pageShift+1-int(number&^(chunkPages-1))))
		for i := 0; s.blank && i < len(pages); i++ {
			pages[i].unwritten = &wholePage
		}
		chunk.CompareAndSwap(nil, &pages)
	}
	return &(*chunk.Load())[number%chunkPages]
}
