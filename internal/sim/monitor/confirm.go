package monitor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// Rerun asks for another run of what a watch has followed, from the same memory.
type Rerun struct {
	Watch        *Watch // to listen with
	Groups       []int  // of an Independent dispatch, the only ones to run
	Schedule     uint64 // 0 for that of the first run
	Instructions uint64 // beyond which the run counts as endless
}

// Ending says how a run has ended, and how to repeat it.
type Ending struct {
	Instructions uint64
	// Rerun leaves memory as it found it. It is nil if there can be no second run, and then WhyNot says why.
	Rerun  func(Rerun) Outcome
	WhyNot string
}

// Suspects that were harmless are tried again for this many instructions, and one in creditShare of those run since.
const firstCredit, creditShare = 4 << 20, 8

// End judges the suspects of a run that has ended, and adds to the monitor's reports.
func (w *Watch) End(e Ending) {
	defer w.close()
	m := w.monitor
	m.credit += int64(e.Instructions / creditShare)
	for _, d := range slices.SortedFunc(maps.Values(w.divergences), func(a, b divergence) int { return cmp.Compare(a.skipped.instr.Addr, b.skipped.instr.Addr) }) {
		m.report(m.judgementOf("barrier "+d.skipped.line()), Report{d.finding(), d.kernel.Dispatch})
	}
	m.reportTaints(false)
	races, reads := w.dueRaces(), w.dueReads()
	if len(races) == 0 && len(reads) == 0 {
		return
	}
	j := &judge{watch: w, Ending: e, copies: byteSet{}}
	if e.Rerun != nil && w.journal != nil {
		if first := w.Undo(); !w.Independent {
			j.first = &Outcome{Memory: first, Instructions: e.Instructions}
		}
	}
	if w.Independent {
		j.groups = sampleGroups(reads)
	}
	j.judgeRaces(races)
	// Tainted bytes are tried apart, since a mere copy of them counts.
	j.judgeReads(slices.DeleteFunc(slices.Clone(reads), (*undefinedRead).isTainted))
	j.judgeReads(slices.DeleteFunc(reads, func(read *undefinedRead) bool { return !read.isTainted() }))
	if e.Rerun != nil && w.journal != nil {
		w.Undo()
	}
	j.copies.markUnwritten()
	for _, t := range j.taints {
		t.results = w.results
		m.addTaint(t)
	}
	for _, trial := range j.trials {
		trial.close()
	}
}

// Fail ends the watch of a run that has not come to its end. Its races stand by the rule alone, and its reads of
// unwritten bytes are warnings, since one may be why it has failed.
func (w *Watch) Fail() {
	maps.DeleteFunc(w.reads, func(_ string, read *undefinedRead) bool { return read.origin == pastEnd })
	w.End(Ending{WhyNot: "the kernel has failed"})
}

// Cut ends the watch of a run that says nothing about the bytes that it has read.
func (w *Watch) Cut() {
	clear(w.reads)
	w.Fail()
}

// report adds a finding, or puts an error in the place of a lesser one.
func (m *Monitor) report(j *judgement, r Report) {
	switch j.final = r.Severity == finding.Error; {
	case j.report == 0:
		m.reports, j.report = append(m.reports, r), len(m.reports)+1
	case j.final:
		m.reports[j.report-1] = r
	}
}

// dueRaces reports those that need no second run, and returns the others.
func (w *Watch) dueRaces() (due []*race) {
	for _, r := range w.races {
		if r.isExcused() || slices.ContainsFunc(w.races, r.isPartOf) {
			continue
		}
		for _, p := range []party{r.earlier, r.later} {
			if p.site != nil && r.earlier.work == r.later.work {
				w.monitor.judgementOf("races " + p.site.line()).final = true
			}
		}
		switch {
		case !r.isDue, !r.differs && r.isSpeculated():
		case !r.differs:
			w.monitor.report(r.judgement, r.report(Harm{SameValue: true}))
		case r.earlier.work != r.later.work:
			w.monitor.report(r.judgement, r.report(Harm{Untried: "the work of two streams cannot be run again"}))
		default:
			due = append(due, r)
		}
		r.launches++
	}
	return due
}

// isPartOf reports whether a race is that of the load or the stores of a lost update, which is then reported in its place.
func (r *race) isPartOf(update *race) bool {
	if update.gap.link != LostUpdate || r == update {
		return false
	}
	sites := []*site{r.earlier.site, r.later.site}
	isOfStores := r.earlier.site == r.later.site && r.gap.link != LostUpdate
	return (isOfStores || slices.Contains(sites, update.gap.in)) && (slices.Contains(sites, update.later.site) || slices.Contains(sites, update.earlier.site))
}

func (w *Watch) dueReads() (due []*undefinedRead) {
	m := w.monitor
	for _, read := range w.reads {
		// A read that comes before another wave's write is that race, and no more.
		if read.origin <= inLDS && m.judgementOf("races "+read.site.line()).final || read.isTainted() && read.taint.final {
			continue
		}
		j := m.judgementOf(read.key)
		if m.isDue(j) {
			due = append(due, read)
		} else if !j.final {
			m.renewTaint(j, w)
		}
		j.launches++
	}
	slices.SortFunc(due, func(a, b *undefinedRead) int {
		return cmp.Or(cmp.Compare(a.site.instr.Addr, b.site.instr.Addr), cmp.Compare(a.origin, b.origin), cmp.Compare(a.site.object.Input, b.site.object.Input), cmp.Compare(a.key, b.key))
	})
	return due
}

// judge makes the second runs for one watch.
type judge struct {
	Ending
	watch  *Watch
	groups []int
	spent  uint64   // instructions
	trials []*Watch // which hold the pages of their outcomes

	first      *Outcome             // to compare with; nil until there is one
	controlled bool                 // first comes from a second run with nothing changed
	unsteady   []*memory.Allocation // those that the schedule changes; nil until that is known
	copies     byteSet              // to which garbage is only copied
	taints     []*taint
}

func (j *judge) run(t *trial, schedule uint64) *Outcome {
	const patience, least = 16, 1 << 21
	w := j.watch.monitor.newWatch(j.watch.Mode)
	if w.trial = t; j.watch.journal != nil {
		w.journal = &journal{pages: map[*page]*savedPage{}}
	}
	o := j.Rerun(Rerun{w, j.groups, schedule, patience*j.Instructions + least})
	j.watch.monitor.credit -= int64(o.Instructions)
	j.spent += o.Instructions
	j.trials = append(j.trials, w)
	return &o
}

// change says how a trial's outcome differs. It takes no difference for the trial's until a run with no change has been made.
func (j *judge) change(o *Outcome, counts func(difference) bool) string {
	space := j.watch.monitor.space
	if o.Failure == Interrupted {
		j.Rerun, j.WhyNot = nil, Interrupted
		return ""
	}
	if j.first != nil {
		if change := describeChange(space, j.first, o, counts); change == "" || j.controlled {
			return change
		}
	}
	if j.first, j.controlled = j.run(&trial{}, 0), true; j.first.Failure != "" {
		j.Rerun, j.WhyNot = nil, "the kernel does not end when it is run again by itself"
		if j.first.Failure == Interrupted {
			j.WhyNot = Interrupted
		}
		return ""
	}
	return describeChange(space, j.first, o, counts)
}

// affords reports whether one more suspect can be tried by itself, after some.
func (j *judge) affords(tried int) bool {
	const mostTried, times, least = 12, 8, 1 << 26
	return tried == 0 || tried < mostTried && j.spent < times*j.Instructions+least
}

func anyByte(difference) bool { return true }

// judgeRaces tries all at once first, since those of a program that works are mostly harmless.
func (j *judge) judgeRaces(races []*race) {
	var harm Harm
	if len(races) > 1 {
		harm = j.tryRaces(races...)
	}
	allHarmless := len(races) > 1 && harm == Harm{}
	for i, r := range races {
		if !allHarmless && j.affords(i) {
			harm = j.tryRaces(r)
		} else if !allHarmless {
			harm = Harm{Untried: "the kernel has too many races to try each"}
		}
		if harm != (Harm{}) || !r.isSpeculated() {
			j.watch.monitor.report(r.judgement, r.report(harm))
		}
	}
}

func (j *judge) tryRaces(races ...*race) Harm {
	applied := 0
	for _, t := range trialsOf(races, j.watch.Late) {
		if j.Rerun == nil {
			break
		}
		if change := j.change(j.run(t, 0), anyByte); change != "" {
			return Harm{Change: change}
		}
		applied += t.applied
	}
	if applied == 0 || j.Rerun == nil {
		return Harm{Untried: cmp.Or(j.WhyNot, "its value cannot be changed in a second run")}
	}
	return Harm{}
}
