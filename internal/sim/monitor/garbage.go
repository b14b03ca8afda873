package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// garbageBytes make NaN and -1, zero, and the extremes of integers and of floats.
var garbageBytes = []byte{0xff, 0x00, 0x7f, 0x80, 0xfe}

// effect is what garbage does to a run.
type effect struct {
	Harm
	garbage byte // the first that does harm
	// computed holds the bytes that depend on it. It is nil if the harm is certain, whatever becomes of those.
	computed byteSet
}

// judgeReads tries all at once first, since most such values are dropped.
func (j *judge) judgeReads(reads []*undefinedRead) {
	if len(reads) == 0 {
		return
	}
	m, together, blamed := j.watch.monitor, j.tryReads(reads...), false
	for i, read := range reads {
		own := together
		if together.Change != "" && len(reads) > 1 {
			if own = (effect{}); j.affords(i) {
				own = j.tryReads(read)
			}
		}
		if own.Harm != (Harm{}) {
			j.blame(m, read, own)
			blamed = true
		}
	}
	if together.Change != "" && !blamed {
		j.blame(m, reads[len(reads)-1], together)
	}
}

func (j *judge) blame(m *Monitor, read *undefinedRead, e effect) {
	verdict, report := m.judgementOf(read.key), Report{read.finding(e.Harm, e.garbage), read.dispatch}
	if read.taint != nil {
		verdict, report = read.taint.judgement, read.taint.report
	}
	if e.computed == nil {
		m.report(verdict, report)
	} else {
		j.taints = append(j.taints, &taint{judgement: verdict, report: report, bytes: e.computed})
	}
}

// tryReads gives reads each kind of garbage.
func (j *judge) tryReads(reads ...*undefinedRead) effect {
	const long = 1 << 22 // instructions
	keys, inProgram := map[string]bool{}, j.watch.journal != nil
	mayCopy, mayWait := true, inProgram
	for _, read := range reads {
		keys[read.key] = true
		// The buffers of a plan are its results, while a program may overwrite its own or never look.
		mayCopy = mayCopy && read.origin != pastEnd && read.taint == nil && (inProgram || !read.whole)
		mayWait = mayWait && read.origin != pastEnd
	}
	var outcomes []*Outcome
	isCopy := func(d difference) bool {
		for i, o := range outcomes {
			if d.in(o.Memory) != garbageBytes[i] {
				return false
			}
		}
		return mayCopy
	}
	var found effect
	for i := 0; i < len(garbageBytes) && j.Rerun != nil; i++ {
		latest := j.run(&trial{undefined: keys, garbage: garbageBytes[i : i+1]}, 0)
		outcomes = append(outcomes, latest)
		// What has looked like a copy so far may not any more.
		if found = j.effectOf(outcomes, isCopy, mayWait); found.Change != "" && (found.computed == nil || latest.Instructions > long) {
			return found
		}
		if j.Rerun != nil && latest.Instructions > long && describeChange(j.watch.monitor.space, j.first, latest, anyByte) == "" {
			break
		}
	}
	if j.Rerun == nil {
		return effect{Harm: Harm{Untried: j.WhyNot}}
	}
	if len(outcomes) > 1 && inProgram {
		for d := range differences(j.watch.monitor.space, outcomes[0].Memory, outcomes[1].Memory) {
			if isCopy(d) && shadowOf(d.allocation).blank {
				j.copies.add(d)
			}
		}
	}
	return found
}

// effectOf compares the outcome of each kind of garbage with the first run. With mayWait, a change that only the GPUs
// can see is no certain harm.
func (j *judge) effectOf(outcomes []*Outcome, isCopy func(difference) bool, mayWait bool) (e effect) {
	computed := byteSet{}
	for i, o := range outcomes {
		counts := j.countsIn(o, isCopy)
		if counts == nil {
			continue
		}
		change, isCertain := describeChange(j.watch.monitor.space, j.first, o, counts), !mayWait || o.Failure != ""
		for d := range differences(j.watch.monitor.space, j.first.Memory, o.Memory) {
			if isCertain = isCertain || counts(d) && isOnHost(d.allocation); isCertain {
				break
			} else if counts(d) {
				computed.add(d)
			}
		}
		if change != "" && isCertain {
			return effect{Harm{Change: change}, garbageBytes[i], nil}
		}
		if change != "" && e.Change == "" {
			e = effect{Harm{Change: change}, garbageBytes[i], computed}
		}
	}
	return e
}

// countsIn picks the differences that garbage has caused in a run, or is nil if there are none. If the garbage has led
// to another schedule, it leaves out the allocations that any other schedule changes too.
func (j *judge) countsIn(o *Outcome, isCopy func(difference) bool) func(difference) bool {
	isComputed := func(d difference) bool { return !isCopy(d) }
	if j.Rerun == nil || j.change(o, isComputed) == "" {
		return nil
	}
	if o.Failure != "" || !j.watch.Late || o.Instructions == j.first.Instructions {
		return isComputed
	}
	const schedules = 2
	if j.unsteady == nil {
		j.unsteady = []*memory.Allocation{}
		for schedule := range uint64(schedules) {
			for d := range differences(j.watch.monitor.space, j.first.Memory, j.run(&trial{}, schedule+1).Memory) {
				if !slices.Contains(j.unsteady, d.allocation) {
					j.unsteady = append(j.unsteady, d.allocation)
				}
			}
		}
	}
	return func(d difference) bool { return !slices.Contains(j.unsteady, d.allocation) && isComputed(d) }
}
