package monitor

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// ldsShadow is the shadow of one workgroup's LDS. Most kernels read LDS far more than they write it, and put a
// barrier between the two. So reads only go into a log, which that barrier drops; they reach the cells if a write
// to the same part of LDS comes first. The parts are 64 blocks, and a set of them is a mask.
type ldsShadow struct {
	pages      []page
	unwritten  []byte // 0xff for each byte that is, with room to read a lane's bytes as words
	blockShift uint
	era        uint64 // rises whenever bytes become unwritten

	incomplete uint64 // the blocks that may have unwritten bytes
	unsettled  usage  // those with a write that some wave may not know to be done
	logged     usage
	logs       [mostWaves][]loggedRead
}

// usage holds the blocks that the waves have used in some way. A wave's own accesses to LDS are in order.
type usage struct {
	byAny, bySeveral uint64
	byWave           [mostWaves]uint64
}

func (u *usage) add(wave int, blocks uint64) {
	u.bySeveral |= u.byOthers(wave) & blocks
	u.byAny, u.byWave[wave] = u.byAny|blocks, u.byWave[wave]|blocks
}

func (u *usage) byOthers(wave int) uint64 { return u.bySeveral | u.byAny&^u.byWave[wave] }

type loggedRead struct {
	site       *site
	stamp      stamp
	lanes      uint64
	contiguous bool
	cleanIn    uint64 // the era in which it read no unwritten byte
	addresses  [2][64]uint64
}

func (read *loggedRead) repeats(r *wave.Request) bool {
	return read.site.instr.Op == r.Instr.Op && read.lanes == r.LDS && !read.contiguous && !r.Contiguous &&
		read.addresses[0] == r.Addr[0] && (r.Parts == 1 || read.addresses[1] == r.Addr[1])
}

const (
	mostWaves     = target.MaxBlockThreads / 32
	longestLog    = 256 // of all waves together
	widestLDSLane = 16
)

var allOnes = slices.Repeat([]byte{0xff}, pageBytes)

func (s *ldsShadow) reset(size int) {
	if size == 0 {
		return
	}
	for len(s.pages) <= size>>pageShift {
		s.pages = append(s.pages, page{})
	}
	for i := range s.pages {
		s.pages[i].generation = 0
	}
	s.unwritten = slices.Grow(s.unwritten[:0], size+widestLDSLane)[:size+widestLDSLane]
	for rest := s.unwritten; len(rest) > 0; {
		rest = rest[copy(rest, allOnes):]
	}
	s.era++
	s.blockShift = uint(max(bits.Len(uint(size-1))-6, 0))
	s.incomplete, s.unsettled = ^uint64(0), usage{}
	s.dropLogs()
}

func (s *ldsShadow) dropLogs() {
	if s.logged.byAny != 0 {
		for i := range s.logs {
			s.logs[i] = s.logs[i][:0]
		}
		s.logged = usage{}
	}
}

func (s *ldsShadow) blocks(from, to uint64) uint64 {
	return wordMask(from>>s.blockShift, (to-1)>>s.blockShift+1)
}

func (v *visit) enterLDS(memory []byte) {
	v.lds, v.allocation, v.base, v.memory, v.onHost, v.page = true, nil, 0, memory, false, nil
}

func (v *visit) visitLDS(memory []byte) {
	r, s, class := v.r, &v.g.lds, v.r.Instr.Op.Class
	from, to := r.Low, r.End
	if r.LDS != r.Lanes {
		from, to = 0, uint64(len(memory))
	}
	blocks := s.blocks(from, to)
	if class != isa.Load && blocks&s.logged.byOthers(v.w.index) != 0 {
		v.l.flushLog(v.g, memory)
	}
	v.prepare(true, access.LDSCounter, nil)
	v.enterLDS(memory)
	v.alter(r.LDS)
	if v.watch.findsRaces && class == isa.Load && !v.chains && blocks&s.unsettled.byOthers(v.w.index) == 0 {
		v.logRead(blocks)
		return
	}
	if class != isa.Store {
		v.findUnwrittenLDS(blocks)
	}
	if v.watch.findsRaces {
		v.visitLanes(r.LDS, r.Addr[:r.Parts])
	}
	if v.page = nil; class != isa.Load {
		s.unsettled.add(v.w.index, blocks)
		s.markWritten(r, blocks)
	}
}

func (s *ldsShadow) markWritten(r *wave.Request, blocks uint64) {
	for part := 0; part < r.Parts && blocks&s.incomplete != 0; part++ {
		for lane, count := range r.Runs(&r.Addr[part], r.LDS) {
			clear(s.unwritten[r.Addr[part][lane]:][:count*r.Bytes])
		}
	}
}

func (v *visit) findUnwrittenLDS(blocks uint64) (found bool) {
	r, s := v.r, &v.g.lds
	for block := range members(blocks & s.incomplete) {
		bytes := s.unwritten[block<<s.blockShift : min((block+1)<<s.blockShift, len(v.memory))]
		if string(bytes) != string(zeroPage[:min(len(bytes), pageBytes)]) {
			break
		}
		s.incomplete &^= 1 << block
	}
	if blocks&s.incomplete == 0 || !s.readsUnwritten(r) {
		return false
	}
	for part := range r.Parts {
		for lane := range members(r.LDS) {
			v.suspectRead(inLDS, lane, part, r.Addr[part][lane], func(at uint64) bool { return s.unwritten[at] != 0 })
		}
	}
	return true
}

// readsUnwritten is on the way of every read from a tile with padding.
func (s *ldsShadow) readsUnwritten(r *wave.Request) bool {
	for offset := 0; offset < r.Bytes; offset += 8 {
		var found uint64
		for part := range r.Parts {
			found |= gather(s.unwritten[offset:], &r.Addr[part], r.LDS)
		}
		if found<<(64-8*min(r.Bytes-offset, 8)) != 0 {
			return true
		}
	}
	return false
}

// gather joins the 8 bytes at the address of each of some lanes.
func gather(bytes []byte, addresses *[64]uint64, lanes uint64) (joined uint64) {
	if lanes&(lanes+1) == 0 {
		for _, at := range addresses[:bits.Len64(lanes)] {
			joined |= binary.LittleEndian.Uint64(bytes[at : at+8])
		}
		return joined
	}
	for lane := range members(lanes) {
		joined |= binary.LittleEndian.Uint64(bytes[addresses[lane]:])
	}
	return joined
}

func (v *visit) logRead(blocks uint64) {
	r, s := v.r, &v.g.lds
	log := &s.logs[v.w.index]
	if len(*log) == cap(*log) {
		*log = slices.Grow(*log, 1)
	}
	*log = (*log)[:len(*log)+1]
	s.logged.add(v.w.index, blocks)
	read := &(*log)[len(*log)-1]
	// A loop over tiles makes the same reads between each two barriers, and so finds them in the log's old items.
	if read.cleanIn != s.era || !read.repeats(r) {
		read.lanes, read.contiguous, read.cleanIn = r.LDS, r.Contiguous, s.era
		if first := bits.TrailingZeros64(r.LDS); r.Contiguous {
			read.addresses[0][first] = r.Addr[0][first]
		} else {
			copy(read.addresses[:], r.Addr[:r.Parts])
		}
		if v.findUnwrittenLDS(blocks) {
			read.cleanIn = 0
		}
	}
	if read.site, read.stamp = v.site, v.stamp; len(*log)*len(v.g.waves) >= longestLog {
		v.l.flushLog(v.g, v.memory)
	}
}

// flushLog brings the logged reads to the cells. Each is ordered with every write that is there.
func (l *Listener) flushLog(g *groupState, memory []byte) {
	s, r := &g.lds, &l.logged
	v := &l.logVisit
	*v = visit{l: l, watch: g.watch, work: g.watch.work, g: g, r: r, horizon: g.first, role: role{records: true}}
	v.enterLDS(memory)
	for index := range g.waves {
		v.w = &g.waves[index]
		for i := range s.logs[index] {
			read := &s.logs[index][i]
			if len(g.waves) == 1 && v.w.own.done.covers(read.stamp) {
				continue
			}
			v.site, v.stamp = read.site, read.stamp
			r.Instr, r.Lanes, r.Bytes, r.Parts, r.Contiguous = read.site.instr, read.lanes, int(read.site.instr.Op.Bytes), 1, read.contiguous
			if r.Instr.Op.TwoAddress {
				r.Parts = 2
			}
			v.visitLanes(read.lanes, read.addresses[:r.Parts])
		}
	}
	s.dropLogs()
}

// settleLDS comes as a barrier opens. If each wave has waited for all its accesses, nothing can race with them.
func (l *Listener) settleLDS(g *groupState, memory []byte) {
	s := &g.lds
	var inFlight, loading bool
	for i := range g.waves {
		w := &g.waves[i]
		inFlight = inFlight || w.arrived.done[access.LDSCounter] != w.own.issued[access.LDSCounter]
		loading = loading || !w.arrived.done.covers(w.lastLoadToLDS)
	}
	if inFlight {
		l.flushLog(g, memory)
	}
	s.dropLogs()
	if !inFlight && !loading {
		s.unsettled = usage{}
	}
}
