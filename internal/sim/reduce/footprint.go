package reduce

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// ldsSlots is how many of a footprint's slots stand for LDS. Blocks beyond them share slots.
const ldsSlots = 4

// Some slots stand for the ordered lines. The first lines that are read get one each. All others get one bit, and share it if need be.
const (
	wholeOrderedSlots, splitOrderedSlots = 4, 8
	orderedSlots                         = wholeOrderedSlots + splitOrderedSlots
)

// use is what is done to the 4-byte words of the lines in one slot.
type use struct {
	reads, writes uint32
	fills         uint32 // loaded through a cache that can go stale
	// wanted is, for each cache level, what is loaded through it before the wave next invalidates it.
	// Its last entry is all that is touched before the wave next passes a barrier.
	wanted [cacheLevels + 1]uint32
}

const cacheLevels = 5

// beforeBarrier is a level that every access wants, and that passing a barrier invalidates.
const beforeBarrier access.Caches = 1 << cacheLevels

func levelIndex(level access.Caches) int { return bits.TrailingZeros8(uint8(level)) }

var anythingUsed = use{}.inverted()

func (u use) inverted() use {
	for i := range u.wanted {
		u.wanted[i] = ^u.wanted[i]
	}
	return use{^u.reads, ^u.writes, ^u.fills, u.wanted}
}

func (u use) conflicts(v use) bool { return u.writes&(v.reads|v.writes)|u.reads&v.writes != 0 }

// then adds a later use, which comes after some caches were invalidated.
func (u use) then(later use, invalidated access.Caches) use {
	for i := range u.wanted {
		if invalidated>>i&1 == 0 {
			u.wanted[i] |= later.wanted[i]
		}
	}
	return use{u.reads | later.reads, u.writes | later.writes, u.fills | later.fills, u.wanted}
}

// usesOf yields the slots that a transfer touches.
func usesOf(t *model.Transfer) iter.Seq2[int, use] {
	return func(yield func(int, use) bool) {
		if t.Line != nil && !yield(factsOf(t.Line).slot, useOf(t.Bytes.Words(), t.Writes(), t.Access.Hits)) {
			return
		}
		for _, line := range t.LDSLines {
			if !yield(int(line.Addr/memory.BlockBytes%ldsSlots), useOf(line.Bytes.Words(), t.Writes() || t.LoadsToLDS(), 0)) {
				return
			}
		}
	}
}

// useOf counts an atomic as a write alone, since that conflicts with all that its read does.
func useOf(words uint32, writes bool, hits access.Caches) (u use) {
	if writes {
		u.writes = words
	} else {
		u.reads = words
	}
	u.wanted[levelIndex(beforeBarrier)] = words
	for level := range cacheLevels {
		if hits>>level&1 != 0 {
			u.fills, u.wanted[level] = words, words
		}
	}
	return u
}

// footprint is the requests that a wave issues over some stretch of its run.
type footprint struct {
	uses        []use // by slot
	writesBack  bool
	invalidated access.Caches // during the stretch
}

func (f *footprint) add(t *model.Transfer) {
	f.writesBack = f.writesBack || t.Path == model.WriteBackPath
	for slot, u := range usesOf(t) {
		f.addUse(slot, u)
	}
}

func (f *footprint) addUse(slot int, u use) {
	for len(f.uses) <= slot {
		f.uses = append(f.uses, use{})
	}
	f.uses[slot] = f.uses[slot].then(u, f.invalidated)
}

func (f *footprint) at(slot int) use {
	if slot >= len(f.uses) {
		return use{}
	}
	return f.uses[slot]
}

// including returns a footprint that also covers a later one. It returns f itself if that does already.
func (f *footprint) including(later *footprint, invalidated access.Caches) *footprint {
	result := f
	own := func() {
		if result == f {
			result = &footprint{uses: make([]use, max(len(f.uses), len(later.uses))), writesBack: f.writesBack}
			copy(result.uses, f.uses)
		}
	}
	for slot, u := range later.uses {
		if u.reads|u.writes == 0 {
			continue
		}
		if merged := f.at(slot).then(u, invalidated); merged != f.at(slot) {
			own()
			result.uses[slot] = merged
		}
	}
	if later.writesBack && !f.writesBack {
		own()
		result.writesBack = true
	}
	// Most states of a wave have the same future as the next, so they share it.
	if result != f && result.writesBack == later.writesBack && later.invalidated == 0 && slices.Equal(result.uses, later.uses) {
		return later
	}
	return result
}
