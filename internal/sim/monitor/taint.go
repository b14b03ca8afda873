package monitor

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// byteSet holds some bytes of device memory, by their page.
type byteSet map[pageOf]*bitmap

type pageOf struct {
	allocation *memory.Allocation
	offset     uint64
}

func (s byteSet) add(d difference) {
	page := pageOf{d.allocation, d.page - d.allocation.Base}
	if s[page] == nil {
		s[page] = new(bitmap)
	}
	s[page].add(uint64(d.offset), uint64(d.offset+1))
}

func (s byteSet) markUnwritten() {
	for page, set := range s {
		unwritten := shadowOf(page.allocation).page(page.offset, len(page.allocation.Bytes)).ownUnwritten()
		for i := range unwritten {
			unwritten[i] |= set[i]
		}
	}
}

// taint is some bytes that a kernel has computed from unwritten ones. They may be only its workspace: an exclusive
// scan takes in a last element that no result needs. So they count as unwritten, and the error waits until a copy
// reads them. A kernel that does passes the taint on to what it computes from them. A program that takes no results at
// all from then on gets the error too.
type taint struct {
	*judgement
	report  Report
	bytes   byteSet
	results uint64 // Monitor.results before its dispatch
	read    atomic.Bool
}

const keptTaints = 64

func isOnHost(a *memory.Allocation) bool { return a.Kind == target.Host || a.Kind == target.HostCoarse }

func (m *Monitor) addTaint(t *taint) {
	t.bytes.markUnwritten()
	note := t.report
	note.Severity, note.Cause = finding.Note, note.Cause+"\nno result has depended on the bytes that change"
	m.report(t.judgement, note)
	m.taints = append(m.taints[max(0, len(m.taints)-keptTaints):], t)
}

// renewTaint is for a read that is not tried again. If the launch repeats one that had a taint, it has the same.
func (m *Monitor) renewTaint(j *judgement, w *Watch) {
	for _, t := range m.taints {
		if d, earlier := w.work.dispatch, t.report.Dispatch; t.judgement == j && d.Grid == earlier.Grid && bytes.Equal(d.Arguments, earlier.Arguments) {
			t.bytes.markUnwritten()
			t.results = w.results
		}
	}
}

// taintOf returns the latest taint that explains why some bytes of a page count as unwritten, or nil.
func (m *Monitor) taintOf(a *memory.Allocation, p *page, offset, from, to uint64) *taint {
	for _, t := range slices.Backward(m.taints) {
		if t.explains(a, p, offset, from, to) {
			return t
		}
	}
	return nil
}

// readTaints comes with a read that takes such bytes where they cannot be followed. It reports whether they have a taint.
func (m *Monitor) readTaints(a *memory.Allocation, p *page, offset, from, to uint64) (found bool) {
	for _, t := range m.taints {
		if t.explains(a, p, offset, from, to) {
			t.read.Store(true)
			found = true
		}
	}
	return found
}

func (t *taint) explains(a *memory.Allocation, p *page, offset, from, to uint64) bool {
	set := t.bytes[pageOf{a, offset}]
	for at := from; set != nil && at < to; at = nextWord(at) {
		if set[at/64]&p.unwritten[at/64]&wordMask(at, to) != 0 {
			return true
		}
	}
	return false
}

// reportTaints reports those that have been read, and with atEnd those after which no results were taken.
func (m *Monitor) reportTaints(atEnd bool) {
	for _, t := range m.taints {
		if !t.final && (t.read.Load() || atEnd && t.results == m.results.Load()) {
			m.report(t.judgement, t.report)
		}
	}
}
