package explain

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// miss is a read that did not return what a write wrote, with the accesses that should have made it.
type miss struct {
	how         missKind
	read, write *event
	bytes       model.Bytes

	signal  *event // a later write of the writer's side, which someone else saw
	flag    *event // the reader's side seeing someone else's write
	barrier *event // the writer arriving at a barrier after it issued the write
}

// missKind says where the write was. Earlier kinds say more, so the first that a run has is taken for its cause.
type missKind int

const (
	dropped   missKind = iota // the hardware ignored the write
	staleCopy                 // a cache answered with an older line
	heldDirty                 // in an L2 that the reader does not use
	inFlight                  // issued, but overtaken by the signal or a barrier
	overtook                  // the read took effect before the flag was seen
	overran                   // the read was still in flight when its side let the write go ahead
	unordered                 // nothing was meant to order the two
	noMiss
)

// examinedReads bounds the work for a long run. The cause of a failure is usually close to it.
const examinedReads = 96

// findMiss returns the miss that best explains a failure of an actor, or nil. With waiting, the reads are those of
// a wave that spins, which needs no flag to be owed a write.
func (h *History) findMiss(failed model.Actor, waiting bool) *miss {
	var reads []*event
	for _, e := range slices.Backward(h.events) {
		if e.at < h.end && e.reads() && len(reads) < examinedReads {
			reads = append(reads, e)
		}
	}
	slices.SortStableFunc(reads, func(a, b *event) int { return distance(a.Actor, failed) - distance(b.Actor, failed) })
	var best *miss
	for _, read := range reads {
		m := h.classify(read, waiting)
		if m.how != noMiss && (best == nil || m.saysMoreThan(best)) && (m.how != unordered || !h.isRepeated(read)) {
			best = &m
		}
	}
	return best
}

// saysMoreThan prefers a plain load where nothing orders either read, since atomics race on purpose.
func (m *miss) saysMoreThan(other *miss) bool {
	if m.how == unordered && other.how == unordered {
		return m.read.isPlainLoad() && !other.read.isPlainLoad()
	}
	return m.how < other.how
}

func (e *event) isPlainLoad() bool {
	return e.Kind == model.Loaded && (e.Instr == nil || e.LDS || e.Instr.Access.Scope < access.Agent)
}

// isRepeated reports whether a read is a poll that its wave tries again, and so may come early.
func (h *History) isRepeated(read *event) bool {
	repeats := func(e *event) bool {
		return e.reads() && e.Instr == read.Instr && e.Addr == read.Addr && e.Bytes == read.Bytes
	}
	next := h.first(read.at+1, h.end, func(e *event) bool { return e.Actor == read.Actor && (repeats(e) || e.changes()) })
	return next != nil && repeats(next)
}

func distance(a, b model.Actor) int {
	switch {
	case sameWave(a, b):
		return 0
	case sameGroup(a, b):
		return 1
	}
	return 2
}

func (h *History) classify(read *event, waiting bool) miss {
	touches := func(e *event) bool { return !e.common(read).Empty() }
	if ignored := h.last(read.at+1, func(e *event) bool { return e.Ignored && touches(e) }); ignored != nil {
		return miss{how: dropped, read: read, write: ignored, bytes: read.common(ignored)}
	}
	m := miss{how: noMiss, read: read}
	if read.Unshared {
		return m
	}
	if m.write, m.bytes = h.lastMissedWrite(read); m.write != nil {
		h.link(&m)
		// An atomic is owed the latest value with no flag, and so is a wave that wrote it itself.
		owed := waiting || m.isLinked() || read.Kind == model.Updated || sameWave(read.Actor, m.write.Actor)
		switch stale := m.bytes.Differing(&read.Read, &read.Current); {
		case !owed:
			m.how = h.classifyEarlyRead(&m)
		case !stale.Empty():
			m.how = staleCopy
		default:
			m.how = heldDirty
		}
		return m
	}
	m.write = h.first(read.at+1, h.count, func(e *event) bool {
		return e.changes() && !read.missed(e).Empty() && (!sameWave(e.Actor, read.Actor) || e.Serial < read.Serial)
	})
	if m.write != nil {
		m.bytes = read.missed(m.write)
		m.how = h.classifyLaterWrite(&m)
	}
	if m.how >= unordered {
		if early := h.classifyOverrun(read); early.how == overran {
			return early
		}
	}
	return m
}

// lastMissedWrite returns a write whose bytes were the latest when a read returned others.
func (h *History) lastMissedWrite(read *event) (*event, model.Bytes) {
	unexplained := *read
	for _, e := range slices.Backward(h.events) {
		if e.at >= read.at || !e.writes() {
			continue
		}
		if missed := unexplained.missed(e); !missed.Empty() {
			return e, missed
		}
		unexplained.Bytes = unexplained.Bytes.Without(unexplained.common(e))
	}
	return nil, model.Bytes{}
}

func (m *miss) isLinked() bool {
	return m.signal != nil && m.flag != nil || m.barrier != nil && sameGroup(m.read.Actor, m.write.Actor)
}

// link finds how the reader could have known of the write.
func (h *History) link(m *miss) {
	issued := h.issueOf(m.write)
	m.barrier = h.first(issued.at, m.read.at, func(e *event) bool {
		return e.Kind == model.Arrived && sameWave(e.Actor, m.write.Actor)
	})
	follows := func(e *event) bool {
		if e.Actor.Operation != nil {
			return e.at > m.write.at || e.sameExecution(m.write)
		}
		return !sameWave(e.Actor, m.write.Actor) || e.Serial >= m.write.Serial
	}
	// A flag that came straight from the writer's side is better than one that came by way of others.
	for _, direct := range []bool{true, false} {
		for _, e := range slices.Backward(h.events) {
			if e.at >= m.read.at || !e.reads() || !sameGroup(e.Actor, m.read.Actor) || !e.common(m.write).Empty() {
				continue
			}
			source := h.source(e)
			if source == nil || sameWave(source.Actor, m.read.Actor) || direct && !sameGroup(source.Actor, m.write.Actor) {
				continue
			}
			if !direct {
				source = h.first(issued.at, e.at, func(s *event) bool {
					return s != m.write && s.changes() && sameGroup(s.Actor, m.write.Actor) && follows(s)
				})
			}
			if source != nil && follows(source) {
				m.signal, m.flag = source, e
				return
			}
		}
	}
}

// classifyLaterWrite is for a write that took effect after the read.
func (h *History) classifyLaterWrite(m *miss) missKind {
	h.link(m)
	wasDue := m.isLinked() && (m.barrier != nil || h.issueOf(m.write).at < m.read.at ||
		m.signal.sameExecution(m.write) || !sameWave(m.signal.Actor, m.write.Actor))
	early := *m
	how := h.classifyEarlyRead(&early)
	// Another piece of the same store vouches for nothing if this piece has a flag of its own.
	hasOwnFlag := how == overtook && early.signal == m.write
	if sameWave(m.read.Actor, m.write.Actor) || wasDue && !hasOwnFlag {
		return inFlight
	}
	*m = early
	return how
}

// classifyEarlyRead is for a read that came before its wave had seen any sign of the write.
func (h *History) classifyEarlyRead(m *miss) missKind {
	m.signal, m.flag, m.barrier = nil, nil, nil
	if m.read.Instr == nil {
		return unordered
	}
	m.flag = h.first(max(m.write.at, m.read.at), h.end, func(e *event) bool {
		otherLanes := e.Lanes&m.read.Lanes == 0 && !e.sameExecution(m.read)
		if !e.reads() || !sameWave(e.Actor, m.read.Actor) || otherLanes || !e.common(m.read).Empty() {
			return false
		}
		m.signal = h.source(e)
		if m.signal == nil || m.signal.at < m.write.at || !sameGroup(m.signal.Actor, m.write.Actor) {
			return false
		}
		// Within a workgroup, a later read of other data is far likelier to lack a barrier than to be a flag.
		return !sameGroup(e.Actor, m.write.Actor) || e.Serial <= m.read.Serial || m.signal.sameExecution(m.write)
	})
	if m.flag == nil {
		// Another piece of the same load may have seen another piece of the same write.
		m.flag = h.first(m.read.at+1, h.end, func(e *event) bool {
			if !e.reads() || !e.sameExecution(m.read) {
				return false
			}
			m.signal = h.source(e)
			return m.signal != nil && m.signal.sameExecution(m.write)
		})
	}
	if m.flag != nil {
		return overtook
	}
	m.signal = nil
	return unordered
}

// classifyOverrun finds a read that returned a write which its own side had allowed only after issuing it.
func (h *History) classifyOverrun(read *event) miss {
	m := miss{how: noMiss, read: read, write: h.source(read)}
	if m.write == nil || m.write.at < h.issueOf(read).at {
		return m
	}
	m.bytes = read.common(m.write)
	if sameWave(m.write.Actor, read.Actor) && m.write.Serial > read.Serial {
		m.how, m.signal = overran, m.write
		return m
	}
	m.barrier = h.first(h.issueOf(read).at, m.write.at, func(e *event) bool {
		return e.Kind == model.Arrived && sameWave(e.Actor, read.Actor)
	})
	m.flag = h.last(m.write.at, func(e *event) bool {
		if !e.reads() || !sameGroup(e.Actor, m.write.Actor) {
			return false
		}
		m.signal = h.source(e)
		return m.signal != nil && (sameWave(m.signal.Actor, read.Actor) && m.signal.Serial > read.Serial ||
			m.barrier != nil && sameGroup(m.signal.Actor, read.Actor) && m.signal.at > m.barrier.at)
	})
	if m.flag == nil {
		m.signal = nil
	}
	if m.flag != nil || m.barrier != nil && sameGroup(m.write.Actor, read.Actor) {
		m.how = overran
	}
	return m
}
