package monitor

import "slices"

// firstWrite is a plain store that could meet nothing: all that its page remembers is ordered before it, but for other
// stores of its dispatch to other bytes. Most results are written so, and listing them costs far less than a cell each.
type firstWrite struct {
	stamp
	from, to uint16
}

// listFirstWrite takes a store to bytes that its dispatch has not written. It reports false if that needs the cells.
func (p *page) listFirstWrite(v *visit, from, to uint64) bool {
	if len(p.firstWrites) > 0 && !v.work.holds(p.listedBy) {
		p.enterFirstWrites()
	}
	if p.latestWave >= v.horizon {
		return false
	}
	if n := len(p.firstWrites); n == cap(p.firstWrites) {
		p.firstWrites = slices.Grow(p.firstWrites, max(1, min(7*n, pageBytes/int(to-from)-n)))
	}
	p.firstWrites, p.listedBy = append(p.firstWrites, firstWrite{v.stamp, uint16(from), uint16(to)}), v.stamp.wave
	return true
}

// enterFirstWrites moves the list into the cells.
func (p *page) enterFirstWrites() {
	for _, w := range p.firstWrites {
		for granules := p.granules(uint64(w.from), uint64(w.to)); len(granules) > 0; {
			n := lengthOfRun(granules)
			p.assign(granules[:n], &cell{write: w.stamp, polled: p.entries[granules[0]].polled})
			granules = granules[n:]
		}
		p.latestWave = max(p.latestWave, w.wave)
	}
	p.firstWrites = p.firstWrites[:0]
}
