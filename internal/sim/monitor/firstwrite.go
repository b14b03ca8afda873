package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// firstWrites are plain stores that could meet nothing: all that their page remembers is ordered before them, but for
// other stores of their dispatch to other bytes. Most results are written so, and listing them costs far less than a
// cell each. One item holds a row of equal stores by evenly spaced waves, as a transposition leaves them.
type firstWrites struct {
	stamp          // of the first
	from, to, size uint16
	waveStep       uint16
}

// extend reports whether a store continues the row.
func (w *firstWrites) extend(by stamp, from, to uint16) bool {
	if from != w.to || to-from != w.size || by.count != w.count || by.traits != w.traits {
		return false
	}
	distance := by.wave - w.wave
	if w.to-w.from == w.size {
		w.waveStep = uint16(distance)
	}
	if uint64(distance)*uint64(w.size) != uint64(w.waveStep)*uint64(w.to-w.from) {
		return false
	}
	w.to = to
	return true
}

// listFirstWrite takes a store to bytes that its dispatch has not written. It reports false if that needs the cells.
func (p *page) listFirstWrite(v *visit, from, to uint64) bool {
	if len(p.firstWrites) > 0 && !v.work.holds(p.listedBy) {
		p.enterFirstWrites()
	}
	if p.latestWave >= v.horizon {
		return false
	}
	n := len(p.firstWrites)
	if p.listedBy = v.stamp.wave; n > 0 && p.firstWrites[n-1].extend(v.stamp, uint16(from), uint16(to)) {
		return true
	}
	if n == cap(p.firstWrites) {
		p.firstWrites = slices.Grow(p.firstWrites, max(1, min(7*n, pageBytes/int(to-from)-n)))
	}
	p.firstWrites = append(p.firstWrites, firstWrites{stamp: v.stamp, from: uint16(from), to: uint16(to), size: uint16(to - from)})
	return true
}

// enterFirstWrites moves the list into the cells.
func (p *page) enterFirstWrites() {
	for _, w := range p.firstWrites {
		for from := w.from; from < w.to; from, w.wave = from+w.size, w.wave+uint32(w.waveStep) {
			for granules := p.granules(uint64(from), uint64(from+w.size)); len(granules) > 0; {
				n := lengthOfRun(granules)
				p.assign(granules[:n], &cell{write: w.stamp, polled: p.entries[granules[0]].polled})
				granules = granules[n:]
			}
			p.latestWave = max(p.latestWave, w.wave)
		}
	}
	p.firstWrites = p.firstWrites[:0]
}

func (v *visit) isPlainWrite() bool {
	return v.records && !v.signals && v.stamp.traits.scope() == access.Wave
}

// listStore is a short way for lanes that each go to another page. It takes offsets in the allocation, and reports
// false if the store needs visitRun after all.
func (v *visit) listStore(from, to uint64) bool {
	start := from &^ (pageBytes - 1)
	if from >= to || to > min(start+pageBytes, uint64(len(v.memory))) {
		return false
	}
	v.enterPage(from)
	p := v.page
	from, to = from-start, to-start
	if p.generation != v.watch.monitor.generation || !v.watch.journal.save(p, v.allocation, start, from, to) || !p.listFirstWrite(v, from, to) {
		return false
	}
	if p.unwritten != nil {
		p.markWritten(from, to)
	}
	return true
}
