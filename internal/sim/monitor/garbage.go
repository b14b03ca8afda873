package monitor

import "github.com/wavecheck/wavecheck/internal/sim/memory"

// judgeReads tries all at once first, since most such values are dropped.
func (j *judge) judgeReads(reads []*undefinedRead) {
	const mostTried = 12
	m := j.watch.monitor
	if len(reads) == 0 {
		return
	}
	together, garbage := j.tryReads(reads...)
	blamed := false
	for i, read := range reads {
		harm, garbage := together, garbage
		if together.Change != "" && len(reads) > 1 {
			if harm = (Harm{}); i < mostTried {
				harm, garbage = j.tryReads(read)
			}
		}
		if harm != (Harm{}) {
			m.report(m.judgementOf(read.key), Report{read.finding(harm, garbage), read.dispatch})
			blamed = true
		}
	}
	if last := reads[len(reads)-1]; together.Change != "" && !blamed {
		m.report(m.judgementOf(last.key), Report{last.finding(together, garbage), last.dispatch})
	}
}

// garbageBytes make NaN and -1, zero, and the extremes of integers and of floats.
var garbageBytes = []byte{0xff, 0x00, 0x7f, 0x80, 0xfe}

// tryReads gives reads each kind of garbage, and returns the first that does harm.
func (j *judge) tryReads(reads ...*undefinedRead) (Harm, byte) {
	const long = 1 << 22 // instructions
	keys, mayCopy := map[string]bool{}, true
	for _, read := range reads {
		keys[read.key] = true
		// The buffers of a plan are its results, while a program may overwrite its own or never look.
		mayCopy = mayCopy && read.origin != pastEnd && (j.watch.journal != nil || !read.whole)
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
	for i := range garbageBytes {
		if j.Rerun == nil {
			break
		}
		latest := j.run(&trial{undefined: keys, garbage: garbageBytes[i : i+1]}, 0)
		outcomes = append(outcomes, latest)
		// What has looked like a copy so far may not any more.
		for k, o := range outcomes {
			if change := j.garbageChange(o, isCopy); change != "" {
				return Harm{Change: change}, garbageBytes[k]
			}
		}
		if j.Rerun != nil && latest.Instructions > long && describeChange(j.watch.monitor.space, j.first, latest, anyByte) == "" {
			break
		}
	}
	if j.Rerun == nil {
		return Harm{Untried: j.WhyNot}, 0
	}
	if len(outcomes) > 1 && j.watch.journal != nil {
		for d := range differences(j.watch.monitor.space, outcomes[0].Memory, outcomes[1].Memory) {
			if isCopy(d) {
				j.noteCopy(d)
			}
		}
	}
	return Harm{}, 0
}

// garbageChange leaves out what any other schedule changes too, if the garbage has led to another.
func (j *judge) garbageChange(o *Outcome, isCopy func(difference) bool) string {
	if j.Rerun == nil {
		return ""
	}
	change := j.change(o, func(d difference) bool { return !isCopy(d) })
	if change == "" || o.Failure != "" || !j.watch.Late || o.Instructions == j.first.Instructions {
		return change
	}
	const schedules = 2
	if j.unsteady == nil {
		j.unsteady = map[*memory.Allocation]bool{}
		for schedule := range uint64(schedules) {
			for d := range differences(j.watch.monitor.space, j.first.Memory, j.run(&trial{}, schedule+1).Memory) {
				j.unsteady[d.allocation] = true
			}
		}
	}
	return j.change(o, func(d difference) bool { return !j.unsteady[d.allocation] && !isCopy(d) })
}

// copied is a run of bytes to which garbage is only copied.
type copied struct {
	difference
	end int
}

func (j *judge) noteCopy(d difference) {
	if n := len(j.copies); n > 0 && j.copies[n-1].page == d.page && j.copies[n-1].end == d.offset {
		j.copies[n-1].end++
	} else {
		j.copies = append(j.copies, copied{d, d.offset + 1})
	}
}

// markCopies leaves the bytes unwritten that have only been copied from unwritten ones.
func (j *judge) markCopies() {
	for _, d := range j.copies {
		if s := shadowOf(d.allocation); s.blank {
			s.page(d.page-d.allocation.Base, len(d.allocation.Bytes)).markUnwritten(uint64(d.offset), uint64(d.end))
		}
	}
}
