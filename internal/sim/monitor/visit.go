package monitor

import (
	"bytes"
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// visit is one instruction on its way over the shadow of one allocation, or of LDS.
type visit struct {
	l     *Listener
	watch *Watch
	work  *work
	g     *groupState
	w     *waveState
	r     *wave.Request // nil for a copy or a fill, which has data instead
	data  []byte

	site    *site
	access  *access.Access
	stamp   stamp
	horizon uint32 // the waves below it are all ordered before this one
	hits    access.Caches
	signals bool // deliberate accesses here can order others
	role

	lds        bool
	onHost     bool
	allocation *memory.Allocation // nil in LDS
	shadow     *shadow
	base       uint64
	memory     []byte
	page       *page
	pageStart  uint64 // as an offset
	taint      *taint // of the bytes that suspectInPage is looking at, if they have one

	// The run of lanes being visited starts at this lane, part and address. from and to are the bytes of one cell.
	lane, part int
	start      uint64
	from, to   uint64
	buffer     []byte
}

// role is what the lanes being visited do to a cell.
type role struct {
	records bool // they can be a party to a race
	chains  bool // they read it deliberately, or update it
	polls   bool // so that a store to it is meant to be seen at any time
}

// prepare begins the visit of an instruction's lanes in one space.
func (v *visit) prepare(lds bool, counter access.Counter, a *access.Access) {
	v.site, v.lds, v.access, v.hits = v.l.siteOf(v.g, v.r.Instr, lds), lds, a, 0
	intent, class := &v.site.intent, v.r.Instr.Op.Class
	v.stamp = stamp{v.g.first + uint32(v.w.index), v.w.own.issued[counter], traits(v.site.id<<traitBits) | traits(counter) | traits(intent.Scope)<<scopeShift}
	if !v.watch.findsRaces {
		v.role, v.signals = role{}, false
		return
	}
	v.signals, v.horizon = lds || v.watch.Late, v.work.horizon
	if lds {
		v.horizon = v.g.first
	} else {
		v.hits = a.Hits
	}
	switch {
	case class != isa.Load:
		v.role = role{records: true, chains: v.signals && class == isa.Atomic}
		v.stamp.traits |= writes
		if intent.Unmarked {
			v.stamp.traits |= unmarked
		}
		if v.watch.Late && class == isa.Store {
			v.stamp.traits |= valueKept
		}
	case intent.Reason == Plain:
		v.role = role{records: true}
	default:
		v.role = v.deliberateRead()
	}
	if v.records {
		v.w.released = nil
	}
}

func (v *visit) deliberateRead() role {
	widest := access.System
	if v.lds {
		widest = access.Workgroup
	} else if !v.l.st.Peers {
		widest = access.Agent
	}
	return role{records: v.site.intent.Scope < widest || v.watch.Independent && !v.lds, chains: v.signals, polls: v.signals}
}

func (v *visit) enter(a *memory.Allocation) {
	v.allocation, v.shadow, v.base, v.memory = a, shadowOf(a), a.Base, a.Bytes
	v.onHost = isOnHost(a)
}

// visitLanes joins the lanes whose addresses follow each other into runs.
func (v *visit) visitLanes(lanes uint64, addresses [][64]uint64) {
	r, size := v.r, uint64(v.r.Bytes)
	switch {
	case r.Instr.Op.Class == isa.Atomic:
		v.visitAtomics(lanes)
		return
	case v.stamp.traits.has(unmarked) && v.signals && !v.lds:
		v.g.release(v.w, v.site) // for signalLate
	}
	if first := bits.TrailingZeros64(lanes); r.Contiguous && lanes == r.Lanes {
		v.lane, v.part = first, 0
		v.visitRun(addresses[0][first], addresses[0][first]+size*uint64(bits.OnesCount64(lanes)))
		return
	}
	for v.part = range addresses {
		if r.Instr.Op.Class == isa.Load {
			v.visitLoads(lanes, &addresses[v.part])
		} else {
			v.visitStores(lanes, &addresses[v.part])
		}
	}
}

// visitLoads lets the lanes of a run overlap, as they do in a stencil or a broadcast.
func (v *visit) visitLoads(lanes uint64, addresses *[64]uint64) {
	r := v.r
	var from, to uint64
	for lane, count := range r.Runs(addresses, lanes) {
		address := addresses[lane&63]
		if address-from > to-from {
			v.visitRun(from, to)
			from, to = address, address
		}
		to = max(to, address+uint64(r.BytesOfRun(lane, count)))
	}
	v.visitRun(from, to)
}

// visitStores keeps the lanes of a run in a row, so that written can find their data.
func (v *visit) visitStores(lanes uint64, addresses *[64]uint64) {
	r := v.r
	if !v.lds && v.isPlainWrite() {
		lanes = v.extendRows(lanes, addresses)
	}
	last := -1 // the lane visited last
	for lane, count := range r.Runs(addresses, lanes) {
		from := addresses[lane&63]
		if count == 1 && last >= 0 && from == addresses[last&63] && bytes.Equal(r.Lane(lane), r.Lane(last)) {
			continue
		}
		v.lane, last = lane, lane+count-1
		v.visitRun(from, from+uint64(r.BytesOfRun(lane, count)))
	}
}

// visitAtomics takes an atomic that would leave its word as it is for a load. That is how many programs poll.
func (v *visit) visitAtomics(lanes uint64) {
	r, updating := v.r, v.role
	op := r.Instr.Op.Atomic
	updating.polls = updating.chains && r.Instr.Returns() && (op == isa.AtomicCmpSwap || op == isa.AtomicSwap)
	last := ^uint64(0)
	for v.lane = range members(lanes) {
		address := r.Addr[0][v.lane]
		if address == last {
			continue
		}
		v.part, v.start = 0, address
		if v.watch.findsRaces && r.Instr.Returns() && bytes.Equal(v.written(address, address+uint64(r.Bytes)), v.held(address, address+uint64(r.Bytes))) {
			v.role, v.stamp.traits = v.deliberateRead(), v.stamp.traits&^writes
		} else {
			v.role, v.stamp.traits, last = updating, v.stamp.traits|writes, address
		}
		v.visitRun(address, address+uint64(r.Bytes))
	}
	v.role, v.stamp.traits = updating, v.stamp.traits|writes
}

// visitRun visits a range of bytes. Those of a write are the ones of the lanes from v.lane on.
func (v *visit) visitRun(from, to uint64) {
	v.start = from
	from, to = max(from, v.base), min(to, v.base+uint64(len(v.memory)))
	if from >= to {
		return
	}
	for offset := from - v.base; offset < to-v.base; offset = v.pageStart + pageBytes {
		v.enterPage(offset)
		v.visitPage(offset-v.pageStart, min(to-v.base-v.pageStart, pageBytes))
	}
	if v.site == nil || !v.signals || v.site.intent.Reason == Plain {
		return
	}
	if v.r.Instr.Op.Class != isa.Load {
		v.signal(from, to)
	}
	if v.r.Instr.Returns() {
		v.listen(from, to)
	}
}

func (v *visit) enterPage(offset uint64) {
	if v.page != nil && offset-v.pageStart < pageBytes {
		return
	}
	v.leavePage()
	if v.pageStart = offset &^ (pageBytes - 1); v.lds {
		v.page = &v.g.lds.pages[offset>>pageShift]
	} else if v.page = v.shadow.page(offset, len(v.memory)); v.watch.Independent {
		v.page.mutex.Lock()
	}
}

func (v *visit) leavePage() {
	if v.page != nil && !v.lds && v.watch.Independent {
		v.page.mutex.Unlock()
	}
	v.page = nil
}

// visitPage takes offsets in the page.
func (v *visit) visitPage(from, to uint64) {
	p, base := v.page, v.base+v.pageStart
	inKernel := !v.lds && v.r != nil
	isFirst := inKernel && v.r.Instr.Op.Class != isa.Load && v.watch.journal.save(p, v.allocation, v.pageStart, from, to)
	if v.records || v.chains {
		if generation := v.watch.monitor.generation; p.generation != generation {
			p.reset(generation)
		}
		if !isFirst || !v.isPlainWrite() || !p.listFirstWrite(v, from, to) {
			p.update(v, base, from, to)
		}
	}
	if v.stamp.traits.has(valueKept) {
		if p.values == nil {
			p.values = new([pageBytes]byte)
		}
		copy(p.values[from:], v.written(base+from, base+to))
	}
	if !inKernel || p.unwritten == nil {
		return
	}
	class := v.r.Instr.Op.Class
	if class != isa.Store && p.unwritten.meets(from, to) {
		v.suspectInPage(base, from, to)
	}
	if class != isa.Load {
		p.markWritten(from, to)
	}
}
