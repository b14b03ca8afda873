package live

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/explain"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// StaleRead is the first time that one instruction missed a write.
type StaleRead struct {
	Read  finding.Step
	Write *finding.Step // nil if it is no longer known
	Count int           // of all the times
}

// staleness follows a whole run in bounded memory. A failing test shows only when the program ends, long after
// the history has let go of its cause.
type staleness struct {
	names  explain.Names
	writes map[uint64][]write // the latest to each line, oldest first
	reads  []StaleRead
	known  map[*wave.Instr]int // index in reads
}

type write struct {
	actor    model.Actor
	instr    *wave.Instr
	serial   uint32
	bytes    model.Bytes
	inFlight bool
	stays    access.Caches
	contents model.Line
}

const (
	rememberedLines = 4096
	writesPerLine   = 4
)

func newStaleness(m *model.Machine) staleness {
	return staleness{names: explain.Names{Machine: m}, writes: map[uint64][]write{}, known: map[*wave.Instr]int{}}
}

func (s *staleness) forgetWrites() {
	if len(s.writes) > 0 {
		s.writes = map[uint64][]write{}
	}
}

func (s *staleness) observe(e *model.Event) {
	switch {
	case e.LDS || e.Instr == nil:
	case e.Kind == model.Loaded:
		s.noteRead(e)
	case e.Kind == model.Stored, e.Kind == model.Updated, e.Kind == model.Issued && e.Instr.Op.Class == isa.Store:
		s.noteWrite(e)
	}
}

// noteWrite lets a write that lands replace its own issue, and the bytes of those that landed before.
func (s *staleness) noteWrite(e *model.Event) {
	if len(s.writes) >= rememberedLines {
		s.forgetWrites()
	}
	latest := write{e.Actor, e.Instr, e.Serial, e.Bytes, e.Kind == model.Issued, e.Caches, e.Written}
	earlier := s.writes[e.Addr]
	kept := earlier[:0]
	for i := max(0, len(earlier)+1-writesPerLine); i < len(earlier); i++ {
		w := &earlier[i]
		if !latest.inFlight && (!w.inFlight || w.actor == e.Actor && w.serial == e.Serial) {
			w.bytes = w.bytes.Without(e.Bytes)
		}
		if !w.bytes.Empty() {
			kept = append(kept, *w)
		}
	}
	s.writes[e.Addr] = append(kept, latest)
}

func (s *staleness) noteRead(e *model.Event) {
	inCache := e.Bytes.Differing(&e.Read, &e.Current)
	missed, bytes := s.missedWrite(e)
	if missed == nil && inCache.Empty() {
		return
	}
	if i, known := s.known[e.Instr]; known {
		s.reads[i].Count++
		return
	}
	if missed == nil {
		bytes = inCache
	}
	read := StaleRead{Read: s.step(e.Actor, e.Instr, "loads "+s.names.Values(e, bytes, &e.Read)), Count: 1}
	if !inCache.Empty() {
		read.Read.Note = "a stale copy in the " + s.names.Cache(e.Actor, e.From)
	}
	if missed != nil {
		read.Write = s.describe(missed, e, bytes)
	}
	s.known[e.Instr], s.reads = len(s.reads), append(s.reads, read)
}

// missedWrite leaves out a poll that is merely early: one that passes the caches while the write is on its way.
func (s *staleness) missedWrite(e *model.Event) (*write, model.Bytes) {
	plain := e.Instr.Access.Hits&(access.FirstLevel|access.ScalarCache) != 0
	writes := s.writes[e.Addr]
	for i := range writes {
		w := &writes[i]
		common := w.bytes.And(e.Bytes)
		if !w.inFlight {
			common = common.Differing(&e.Read, &w.contents)
		}
		if !common.Empty() && (!w.inFlight || plain && w.actor != e.Actor) {
			return w, common
		}
	}
	return nil, model.Bytes{}
}

func (s *staleness) describe(w *write, read *model.Event, bytes model.Bytes) *finding.Step {
	if w.inFlight {
		step := s.step(w.actor, w.instr, "issues a store")
		step.Note = "still in flight"
		return &step
	}
	step := s.step(w.actor, w.instr, "writes "+s.names.Values(read, bytes, &w.contents))
	if w.stays != 0 && !bytes.Differing(&read.Current, &w.contents).Empty() {
		step.Note = "stays dirty in the " + s.names.Cache(w.actor, w.stays)
	}
	return &step
}

func (s *staleness) step(a model.Actor, in *wave.Instr, action string) finding.Step {
	return finding.Step{Actor: s.names.Actor(a), Location: explain.Location(a, in), Site: explain.Site(a, in), Action: action}
}
