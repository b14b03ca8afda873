package explain

import (
	"slices"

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
	dropped        missKind = iota // the hardware ignored the write
	staleCopy                      // a cache answered with an older line
	heldDirty                      // in an L2 that the reader does not use
	inFlight                       // issued, but overtaken by the signal or a barrier
	overtook                       // the read took effect before the flag was seen
	overran                        // the read was still in flight when its side let the write go ahead
	validatedEarly                 // the read took effect after a later one that was to show it still good, as in a sequence lock
	overwritten                    // the read came after a write that the program has after it, for want of a barrier
	unordered                      // nothing was meant to order the two
	noMiss
)

// examinedReads bounds the work for a long run. The cause of a failure is usually close to it.
const examinedReads = 96

// findMiss returns the miss that best explains a failure of an actor, or nil. With waiting, the reads are those of
// a wave that spins, which needs no flag to be owed a write.
func (x *explainer) findMiss(failed model.Actor, waiting bool) *miss {
	var reads []*event
	for _, e := range slices.Backward(x.events) {
		if e.at < x.end && e.reads() && (len(reads) < examinedReads || x.turning.holds(e)) {
			reads = append(reads, e)
		}
	}
	slices.SortStableFunc(reads, func(a, b *event) int { return distance(a.Actor, failed) - distance(b.Actor, failed) })
	var best *miss
	for _, read := range reads {
		m := x.classify(read, waiting)
		if m.how != noMiss && (best == nil || x.rank(&m) < x.rank(best)) && (m.how != unordered || x.isTooEarly(&m)) {
			best = &m
		}
	}
	return best
}

// rank puts first a miss that is the run's turning step. Atomics race on purpose, so one that nothing orders comes last.
func (x *explainer) rank(m *miss) int {
	rank := int(m.how)
	if !x.turning.holds(m.read) && !x.turning.holds(m.write) {
		rank += int(noMiss)
	}
	if m.how == unordered && !m.read.isPlainLoad() {
		rank += 2 * int(noMiss)
	}
	return rank
}

// isTooEarly reports whether a read that nothing orders may have been meant to see the write.
func (x *explainer) isTooEarly(m *miss) bool {
	if x.isRepeated(m.read) || m.read.Instr != nil && m.read.Instr == m.write.Instr || x.turning.hopeless && !m.read.isPlainLoad() {
		return false
	}
	if !sameGroup(m.read.Actor, m.write.Actor) || m.read.Instr == nil {
		return true
	}
	return !x.opensBetween(m.read, m.write) && !x.isMeantBefore(m.read, m.write)
}

func (e *event) isPlainLoad() bool {
	return e.Kind == model.Loaded && (e.Instr == nil || !e.isDeliberate())
}

// isRepeated reports whether a read is a poll that its wave tries again, and so may come early.
func (x *explainer) isRepeated(read *event) bool {
	repeats := func(e *event) bool {
		return e.reads() && e.Instr == read.Instr && e.Addr == read.Addr && e.Bytes == read.Bytes
	}
	next := x.first(read.at+1, x.end, func(e *event) bool { return e.Actor == read.Actor && (repeats(e) || e.changes()) })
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

func (x *explainer) classify(read *event, waiting bool) miss {
	touches := func(e *event) bool { return !e.common(read).Empty() }
	if ignored := x.last(read.at+1, func(e *event) bool { return e.Ignored && touches(e) }); ignored != nil {
		return miss{how: dropped, read: read, write: ignored, bytes: read.common(ignored)}
	}
	m := miss{how: noMiss, read: read}
	if read.Unshared {
		return m
	}
	if m.write, m.bytes = x.lastMissedWrite(read); m.write != nil {
		x.link(&m)
		// An atomic is owed the latest value with no flag, and so is a wave that wrote it itself.
		owed := waiting || m.isLinked() || read.Kind == model.Updated || sameWave(read.Actor, m.write.Actor)
		switch stale := m.bytes.Differing(&read.Read, &read.Current); {
		case read.LDS: // which no cache holds, so some write has left no event
			m.how = noMiss
		case !owed:
			m.how = x.classifyEarlyRead(&m)
		case !stale.Empty():
			m.how = staleCopy
		default:
			m.how = heldDirty
		}
		return m
	}
	m.write = x.first(read.at+1, x.count, func(e *event) bool {
		return e.changes() && !read.missed(e).Empty() && (!sameWave(e.Actor, read.Actor) || e.Serial < read.Serial)
	})
	if m.write != nil {
		m.bytes = read.missed(m.write)
		m.how = x.classifyLaterWrite(&m)
	}
	if m.how >= unordered {
		if early := x.classifyOverrun(read); early.how != noMiss {
			return early
		}
	}
	return m
}

// lastMissedWrite returns a write whose bytes were the latest when a read returned others.
func (x *explainer) lastMissedWrite(read *event) (*event, model.Bytes) {
	unexplained := *read
	for _, e := range slices.Backward(x.events) {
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

// isHandOver reports whether something that is meant to order the two accesses lies between them.
func (m *miss) isHandOver() bool {
	return m.how == dropped || m.how < overwritten && m.isLinked() && (m.flag == nil || m.flag.isDeliberate())
}

func (m *miss) isLinked() bool {
	return m.signal != nil && m.flag != nil || m.barrier != nil && sameGroup(m.read.Actor, m.write.Actor)
}

// classifyLaterWrite is for a write that took effect after the read.
func (x *explainer) classifyLaterWrite(m *miss) missKind {
	x.link(m)
	wasDue := m.isLinked() && (m.barrier != nil || x.issueOf(m.write).at < m.read.at ||
		m.signal.sameExecution(m.write) || !sameWave(m.signal.Actor, m.write.Actor))
	early := *m
	how := x.classifyEarlyRead(&early)
	// Another piece of the same store vouches for nothing if this piece has a flag of its own.
	hasOwnFlag := how == overtook && early.signal == m.write
	if sameWave(m.read.Actor, m.write.Actor) || wasDue && !hasOwnFlag {
		return inFlight
	}
	*m = early
	return how
}

// classifyEarlyRead is for a read that came before its wave had seen any sign of the write.
func (x *explainer) classifyEarlyRead(m *miss) missKind {
	m.signal, m.flag, m.barrier = nil, nil, nil
	if m.read.Instr == nil {
		return unordered
	}
	m.flag = x.first(max(m.write.at, m.read.at), x.end, func(e *event) bool {
		otherLanes := e.Lanes&m.read.Lanes == 0 && !e.sameExecution(m.read)
		if !e.reads() || !sameWave(e.Actor, m.read.Actor) || otherLanes || !e.common(m.read).Empty() {
			return false
		}
		m.signal = x.source(e)
		if m.signal == nil || m.signal.at < m.write.at || !sameGroup(m.signal.Actor, m.write.Actor) {
			return false
		}
		if e.isPlain() && !m.signal.sameExecution(m.write) {
			return false
		}
		// Within a workgroup, a later read of other data is far likelier to lack a barrier than to be a flag.
		return !sameGroup(e.Actor, m.write.Actor) || e.Serial <= m.read.Serial || m.signal.sameExecution(m.write)
	})
	if m.flag == nil {
		// Another piece of the same load may have seen another piece of the same write.
		m.flag = x.first(m.read.at+1, x.end, func(e *event) bool {
			if !e.reads() || !e.sameExecution(m.read) {
				return false
			}
			m.signal = x.source(e)
			return m.signal != nil && m.signal.sameExecution(m.write)
		})
	}
	if m.flag != nil {
		return overtook
	}
	m.signal = nil
	return unordered
}

// classifyOverrun finds a read that returned a write which the program has after it.
func (x *explainer) classifyOverrun(read *event) miss {
	m := miss{how: noMiss, read: read, write: x.source(read)}
	if m.write == nil || read.Instr == nil {
		return m
	}
	m.bytes = read.common(m.write)
	issued := x.issueOf(read)
	switch {
	case sameWave(m.write.Actor, read.Actor):
		if m.write.Serial > read.Serial {
			m.how, m.signal = overran, m.write
		}
		return m
	case sameGroup(m.write.Actor, read.Actor) && !x.opensBetween(read, m.write) && !read.isDeliberate():
		if x.isMeantBefore(read, m.write) && !x.isSameUpdate(read, m.write) {
			m.how = overwritten
			return m
		}
	}
	m.barrier = x.first(issued.at, m.write.at, func(e *event) bool { return e.Kind == model.Arrived && sameWave(e.Actor, read.Actor) })
	m.flag = x.last(m.write.at, func(e *event) bool {
		if !e.reads() || !sameGroup(e.Actor, m.write.Actor) || e.isPlain() {
			return false
		}
		// An update that changes nothing signals too: whoever updates the word next comes after it.
		m.signal = x.last(e.at, func(s *event) bool {
			return s.writes() && e.saw(s) && (s.changes() || sameGroup(s.Actor, read.Actor))
		})
		return m.signal != nil && sameGroup(m.signal.Actor, read.Actor) && x.letsGo(m.signal, read)
	})
	if m.flag == nil {
		m.signal = nil
	}
	if m.flag != nil || m.barrier != nil && sameGroup(m.write.Actor, read.Actor) {
		m.how = overran
	} else if m.signal, m.flag = x.validation(read, m.write); m.flag != nil {
		m.how, m.barrier = validatedEarly, nil
	}
	return m
}
