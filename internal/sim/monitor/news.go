package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// volatileStore is one execution of a volatile store to global memory.
type volatileStore struct {
	site  *sourceSite
	actor model.Actor
}

// scopeWith is what a release and an acquire need, to order the store before a wave.
func (s volatileStore) scopeWith(wave model.Actor) access.Scope {
	if s.actor == wave {
		return access.Wave
	}
	return s.actor.ScopeWith(wave)
}

// news is what a wave, or a word that signals, has heard of each volatile store of a run. It is never changed in place.
type news []hearsay

// hearsay is how the news of one store has come.
type hearsay struct {
	heard    bool
	released access.Scope
	signal   *sourceSite // the last that a wave made for which the store was in order
	lock     *sourceSite // that brought it, until an acquire follows
}

func (h hearsay) isInOrder(needed access.Scope) bool {
	return h.heard && h.released >= needed && h.lock == nil
}

func (h hearsay) isBetterThan(other hearsay) bool {
	return h.heard && (!other.heard || h.released > other.released || h.released == other.released && h.lock == nil && other.lock != nil)
}

func (n news) of(store int) hearsay {
	if store < len(n) {
		return n[store]
	}
	return hearsay{}
}

func (n news) is(other news) bool { return len(n) == len(other) && (len(n) == 0 || &n[0] == &other[0]) }

// changed applies a function to each store that has been heard of.
func (n news) changed(change func(store int, h hearsay) hearsay) news {
	result := n
	for store, h := range n {
		if !h.heard {
			continue
		}
		if after := change(store, h); after != h {
			if result.is(n) {
				result = slices.Clone(n)
			}
			result[store] = after
		}
	}
	return result
}

func (n news) joined(other news) news {
	if len(n) == 0 || n.is(other) {
		return other
	}
	result := n
	for store, h := range other {
		if h.isBetterThan(n.of(store)) {
			if result.is(n) {
				result = make(news, max(len(n), len(other)))
				copy(result, n)
			}
			result[store] = h
		}
	}
	return result
}
