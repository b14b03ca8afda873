package monitor

// A tick numbers one release among all that a monitor has seen.
type tick = uint32

// clock is the set of releases that a wave, or a word of memory, has learnt of. Its size is fixed, so that a launch
// of any size costs the same for each wave: when it overflows, it takes all the oldest releases for known. That can
// hide a race, and never makes one up.
type clock struct {
	ticks   [14]tick // newest first, all above horizon; then zeros
	horizon tick     // it holds every release up to this
	host    tick     // when it last heard from the host, which may know of all work that had ended
}

func (c *clock) newest() tick { return max(c.ticks[0], c.horizon) }

func (c *clock) empty() bool { return c.ticks[0]|c.horizon|c.host == 0 }

func (c *clock) has(t tick) bool {
	for _, known := range &c.ticks {
		if known <= t {
			return known == t || t <= c.horizon
		}
	}
	return t <= c.horizon
}

func (c *clock) add(t tick) { c.join(&clock{ticks: [14]tick{t}}) }

func (c *clock) join(other *clock) {
	if other.empty() || *c == *other {
		return
	}
	joined := clock{horizon: max(c.horizon, other.horizon), host: max(c.host, other.host)}
	for n, i, j := 0, 0, 0; ; n++ {
		a, b := c.at(i), other.at(j)
		next := max(a, b)
		if next <= joined.horizon {
			break
		}
		if n == len(joined.ticks) {
			joined.horizon = next
			break
		}
		joined.ticks[n] = next
		if a == next {
			i++
		}
		if b == next {
			j++
		}
	}
	*c = joined
}

func (c *clock) at(i int) tick {
	if i < len(c.ticks) {
		return c.ticks[i]
	}
	return 0
}
