package monitor

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// origin is where bytes come from whose value nothing defines.
type origin uint8

const (
	inAllocation origin = iota
	inLDS
	inScratch
	pastEnd
)

// undefinedRead is a line of source that has read such bytes.
type undefinedRead struct {
	key    string
	origin origin
	taint  *taint // that the bytes have, if any
	groups []int
	whole  bool // some lane has read nothing else, so these are no holes in a record

	// The first such read of the lowest workgroup.
	site              *site
	dispatch          *plan.Dispatch
	group, wave, lane int
	allocation        *memory.Allocation
	address           uint64
}

func (u *undefinedRead) isTainted() bool { return u.taint != nil }

// suspicion is an undefinedRead, as far as one workgroup has told of it.
type suspicion struct {
	site    *site
	origin  origin
	taint   *taint
	whole   bool
	garbage bool // a trial gives it garbage
}

// suspectInPage is suspectRead for the lanes that have bytes between two offsets of the page at an address.
func (v *visit) suspectInPage(base, from, to uint64) {
	m, r, unwritten := v.watch.monitor, v.r, v.page.unwritten
	if r.Instr.Has(isa.LDSDirect) && m.readTaints(v.allocation, v.page, v.pageStart, from, to) {
		return
	}
	v.taint = m.taintOf(v.allocation, v.page, v.pageStart, from, to)
	defer func() { v.taint = nil }()
	for lane := range members(r.Global) {
		if address := r.Addr[0][lane]; address < base+to && address+uint64(r.Bytes) > base+from {
			v.suspectRead(inAllocation, lane, 0, address, func(at uint64) bool { return at-base < pageBytes && unwritten.has(at-base) })
		}
	}
}

// suspectRead looks at the bytes that one lane reads from an address.
func (v *visit) suspectRead(origin origin, lane, part int, address uint64, undefined func(address uint64) bool) {
	r := v.r
	var found uint64 // a bit for each byte
	for i := range uint64(r.BytesOf(lane)) {
		if undefined(address + i) {
			found |= 1 << i
		}
	}
	switch {
	case found == 0, r.Instr.Op.Atomic == isa.AtomicSwap && !r.Instr.Returns():
		return
	case r.Instr.Has(isa.LDSDirect):
		for i := range members(found) {
			v.l.copiedUnwritten = append(v.l.copiedUnwritten, int(r.ToLDS[lane])+i)
		}
		return
	}
	if !v.noteRead(origin, lane, address+uint64(bits.TrailingZeros64(found)), bits.OnesCount64(found) == r.Bytes) {
		return
	}
	garbage := v.watch.trial.garbage
	for i := range members(found) {
		if r.Instr.Op.Class == isa.Atomic && origin != inScratch {
			v.memory[address+uint64(i)-v.base] = garbage[0]
		} else {
			v.patch(lane, part*r.Bytes+i, garbage)
		}
	}
}

// noteRead tells the watch, once for each workgroup. It reports whether a trial gives the read garbage.
func (v *visit) noteRead(origin origin, lane int, address uint64, whole bool) bool {
	g, watch := v.g, v.watch
	for _, s := range g.suspected {
		if s.site == v.site && s.origin == origin && s.taint == v.taint && (s.whole || !whole) {
			return s.garbage
		}
	}
	key := fmt.Sprint(v.site.line(), origin)
	if v.taint != nil {
		key += fmt.Sprint(" from report ", v.taint.judgement.report)
	}
	garbage := watch.trial != nil && watch.trial.undefined[key]
	if g.suspected = append(g.suspected, suspicion{v.site, origin, v.taint, whole, garbage}); watch.trial != nil {
		return garbage
	}
	watch.mutex.Lock()
	defer watch.mutex.Unlock()
	read := watch.reads[key]
	if read == nil {
		read = &undefinedRead{key: key, origin: origin, taint: v.taint, group: g.id + 1}
		watch.reads[key] = read
	}
	if read.whole = read.whole || whole; watch.Independent {
		read.groups = append(read.groups, g.id)
	}
	if g.id < read.group {
		read.site, read.dispatch, read.allocation, read.address = v.site, g.kernel.Dispatch, v.allocation, address
		read.group, read.wave, read.lane = g.id, v.w.index, lane
	}
	return false
}

// visitScratch follows which lanes have written each byte of their stacks.
func (v *visit) visitScratch(counter access.Counter) {
	r, w := v.r, v.w
	first := r.Addr[0][bits.TrailingZeros64(r.Private)]
	for rest := r.Private; rest != 0; {
		// All lanes of a spill have one offset.
		offset, lanes := r.Addr[0][bits.TrailingZeros64(rest)], rest&-rest
		if offset == first {
			for lane := range members(rest) {
				if r.Addr[0][lane] == offset {
					lanes |= 1 << lane
				}
			}
		}
		rest &^= lanes
		if missing := int(offset) + r.Bytes - len(w.scratch); missing > 0 {
			w.scratch = append(w.scratch, make([]uint64, missing)...)
		}
		unwritten := uint64(0)
		for _, written := range w.scratch[offset:][:r.Bytes] {
			unwritten |= lanes &^ written
		}
		if unwritten != 0 && r.Instr.Op.Class != isa.Store {
			v.suspectScratch(unwritten, offset, counter)
		}
		for i := 0; unwritten != 0 && r.Instr.Op.Class != isa.Load && i < r.Bytes; i++ {
			w.scratch[int(offset)+i] |= lanes
		}
	}
}

func (v *visit) suspectScratch(lanes, offset uint64, counter access.Counter) {
	v.site, v.allocation = v.l.siteOf(v.g, v.r.Instr, false), nil
	v.stamp.traits, v.stamp.count = traits(counter), v.w.own.issued[counter]
	for lane := range members(lanes) {
		v.suspectRead(inScratch, lane, 0, offset, func(at uint64) bool { return v.w.scratch[at]>>lane&1 == 0 })
	}
}

// sampleGroups picks some of those that have made some reads, spread over the grid.
func sampleGroups(reads []*undefinedRead) (groups []int) {
	const most = 16
	for _, read := range reads {
		slices.Sort(read.groups)
		all := slices.Compact(read.groups)
		for i := range most {
			groups = append(groups, all[i*(len(all)-1)/(most-1)])
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// finding words a read whose garbage has done harm, or could not be tried.
func (u *undefinedRead) finding(harm Harm, garbage byte) finding.Finding {
	actor := waveName(u.dispatch, u.group, u.wave)
	reader := u.site.party(actor)
	subject, whole := "a private variable", "the variable"
	remedy := finding.Remedy{Action: finding.Initialise, At: reader.Place}
	cause := "a private array or variable holds what an earlier wave has left there"
	switch u.origin {
	case inLDS:
		subject, cause = subjectOf(u.dispatch, nil, u.address).Name, "LDS holds what an earlier workgroup has left there"
		whole, remedy.Scope = subject, access.Workgroup.String()
	case inAllocation:
		subject, cause = subjectOf(nil, u.allocation, u.address).Name, "a new allocation holds what an earlier one has left there"
		whole, remedy.Action = u.allocation.Name, finding.ClearAllocation
	case pastEnd:
		whole, remedy.Action = u.allocation.Name, finding.KeepInBounds
		subject = fmt.Sprintf("past the end of %s, which has %d bytes", whole, len(u.allocation.Bytes))
		cause = "the load starts in bounds, as one does that the compiler has merged from several, and its last bytes are used"
	}
	f := finding.Finding{
		Kind: finding.UnwrittenRead, Severity: finding.Error, Location: reader.Place.Location, Sites: []finding.Site{reader.Site},
		Message: fmt.Sprintf("%s uses %s before anything has written it", reader, subject), Trace: []finding.Step{reader.step(subject)},
		Cause: fmt.Sprintf("%s\nin a second run, with %#02x in each such byte, %s", cause, garbage, harm.Change),
	}
	if f.Trace[0].Actor += fmt.Sprint(" lane ", u.lane); u.origin == pastEnd {
		f.Kind, f.Message = finding.BadAccess, fmt.Sprintf("bad access: %s reads %s", reader, subject)
	}
	if harm.Untried != "" {
		f.Severity, f.Cause = finding.Warning, cause+"\nwhether the value is used was not tried, since "+harm.Untried
	}
	remedy.Subject = whole
	f.Advise(remedy)
	return f
}
