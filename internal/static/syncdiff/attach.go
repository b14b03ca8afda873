package syncdiff

import "slices"

// attachFences gives each write the release in front of it, and each synchronising read the acquire behind it.
func (r *reader) attachFences() {
	var acquires []int
	for k := range r.steps {
		switch s, i := &r.steps[k], r.sources[k]; {
		case s.kind == invalidate:
			acquires = append(acquires, i)
		case s.kind == writeBack || s.deliberate != 0:
			r.attachRelease(s, i)
		case s.kind == barrier || s.kind != store && s.synchronises():
			r.attachAcquire(s, i)
		}
	}
	r.Walk(func(i int) bool { r.mark(i, afterAcquire); return true }, acquires...)
}

func (r *reader) attachRelease(release *step, at int) {
	r.Walk(func(i int) bool {
		s := r.stepOf(i)
		if s != nil && (s.kind.writes() || s.kind == barrier || s.is(marked)) {
			s.before |= release.fences()
			release.traits |= attached
			if release.kind == wait && !release.is(doubtful) {
				s.traits |= awaited
			}
			if release.kind == wait {
				r.markExchangeable(i)
			}
			if s.line != 0 && s.position == release.position { // the fence is the access's own order
				s.traits |= ownsFence
			}
		}
		return s == nil || s.is(scalar) || s.kind == writeBack || s.kind == invalidate
	}, at)
}

// markExchangeable marks the store after access i, if the scheduler could as well have put it first.
func (r *reader) markExchangeable(i int) {
	k, _ := slices.BinarySearch(r.sources, i+1)
	if k == len(r.steps) || r.BlockOf(r.sources[k]) != r.BlockOf(i) {
		return
	}
	first, second := &r.steps[k-1], &r.steps[k]
	if first.kind == store && second.kind == store && (first.traits|second.traits)&marked == 0 && first.is(inLDS) != second.is(inLDS) {
		second.traits |= nearlyAwaited
	}
}

func (r *reader) attachAcquire(read *step, at int) {
	r.Walk(func(i int) bool {
		s := r.stepOf(i)
		if s != nil && s.kind == invalidate {
			read.after |= s.fences()
			s.traits |= attached
		}
		return s == nil || s.is(scalar) || s.kind == writeBack || s.kind == invalidate
	}, at)
}
