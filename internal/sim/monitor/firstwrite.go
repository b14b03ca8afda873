package monitor

import (
	"math/bits"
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

// extendRows is a short way for lanes that each continue the row of a page. It returns the lanes from the first that does not.
func (v *visit) extendRows(lanes uint64, addresses *[64]uint64) uint64 {
	v.leavePage()
	by, journal, locks := v.stamp, v.watch.journal, v.watch.Independent
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) & 63
		offset, size := addresses[lane]-v.base, uint64(v.r.BytesOf(lane))
		from := offset & (pageBytes - 1)
		if offset >= uint64(len(v.memory)) || offset+size > uint64(len(v.memory)) || from%64+size > 64 {
			break
		}
		p := v.shadow.page(offset, len(v.memory))
		if locks {
			p.mutex.Lock()
		}
		// A page that this run has saved, and that has a row of its dispatch, has passed the tests of listFirstWrite.
		n, mask := len(p.firstWrites), wordMask(from, from+size)
		extends := n > 0 && p.saved != nil && p.saved.journal == journal && v.work.holds(p.listedBy) && p.saved.written[from/64]&mask == 0 &&
			p.firstWrites[n-1].extend(by, uint16(from), uint16(from+size))
		if extends {
			if p.saved.written[from/64] |= mask; p.unwritten != nil {
				p.markWritten(from, from+size)
			}
		}
		if locks {
			p.mutex.Unlock()
		}
		if !extends {
			break
		}
	}
	return lanes
}
