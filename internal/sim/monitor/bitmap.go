package monitor

// bitmap is a set of the bytes of a page.
type bitmap [pageBytes / 64]uint64

// wholePage is shared, and never changed.
var wholePage = func() (all bitmap) {
	all.add(0, pageBytes)
	return all
}()

// wordMask is the part of a range that lies in the word of its start.
func wordMask(from, to uint64) uint64 { return ^uint64(0) >> (64 - min(to-from, 64)) << (from % 64) }

func nextWord(offset uint64) uint64 { return offset | 63 + 1 }

// add reports whether the set held any of the range.
func (b *bitmap) add(from, to uint64) (held bool) {
	var common uint64
	for ; from < to; from = nextWord(from) {
		word, mask := &b[from/64], wordMask(from, to)
		common, *word = common|*word&mask, *word|mask
	}
	return common != 0
}

func (b *bitmap) remove(from, to uint64) {
	for ; from < to; from = nextWord(from) {
		b[from/64] &^= wordMask(from, to)
	}
}

// meets reports whether a set, which may be nil, holds any of a range.
func (b *bitmap) meets(from, to uint64) bool {
	for ; b != nil && from < to; from = nextWord(from) {
		if b[from/64]&wordMask(from, to) != 0 {
			return true
		}
	}
	return false
}

func (b *bitmap) has(offset uint64) bool { return b != nil && b[offset/64]>>(offset%64)&1 != 0 }

// ownUnwritten returns the page's unwritten bytes as a set that may be changed.
func (p *page) ownUnwritten() *bitmap {
	switch p.unwritten {
	case nil:
		p.unwritten = new(bitmap)
	case &wholePage:
		p.unwritten = new(wholePage)
	}
	return p.unwritten
}

func (p *page) markWritten(from, to uint64) {
	switch {
	case to-from == pageBytes:
		p.unwritten = nil
	case p.unwritten.meets(from, to):
		p.ownUnwritten().remove(from, to)
	}
}

// tidy drops a set that has become empty.
func (p *page) tidy() {
	if p.unwritten != nil && *p.unwritten == (bitmap{}) {
		p.unwritten = nil
	}
}

func (p *page) markUnwritten(from, to uint64) {
	if to-from == pageBytes {
		p.unwritten = &wholePage
	} else {
		p.ownUnwritten().add(from, to)
	}
}

// run returns the first run of the set's bytes in a range that has some.
func (b *bitmap) run(from, to uint64) (start, end uint64) {
	if b == &wholePage {
		return from, to
	}
	for start = from; !b.has(start); {
		start++
	}
	for end = start; end < to && b.has(end); {
		end++
	}
	return start, end
}
