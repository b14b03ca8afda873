package reduce

import (
	"iter"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// staleLine says that one level of cache may hold old bytes of an ordered line, for the waves that have not emptied it.
type staleLine struct {
	line  *sharedLine
	bytes model.Bytes
	level access.Caches
	waves waves
}

func eachLevel(levels access.Caches) iter.Seq[access.Caches] {
	return func(yield func(access.Caches) bool) {
		for levels != 0 && yield(levels&-levels) {
			levels &= levels - 1
		}
	}
}

func withStale(lines []staleLine, added staleLine) []staleLine {
	for i := range lines {
		if same := &lines[i]; same.line == added.line && same.level == added.level && same.waves == added.waves {
			same.bytes = same.bytes.Or(added.bytes)
			return lines
		}
	}
	return append(lines, added)
}

func (n *groupNotes) addStale(a *openAccess, level access.Caches, unaware waves) {
	if a.line.Levels&level != 0 && unaware != 0 {
		n.stale = withStale(n.stale, staleLine{a.line, a.bytes, level, unaware})
	}
}

func (n *groupNotes) mayBeStale(w *model.Wavefront, a *openAccess, hits access.Caches) bool {
	return slices.ContainsFunc(n.stale, func(s staleLine) bool {
		return s.line == a.line && s.level&hits != 0 && s.waves&only(w) != 0 && s.bytes.Overlaps(a.bytes)
	})
}

func (n *groupNotes) invalidate(w *model.Wavefront, levels access.Caches) {
	for i := range n.stale {
		if s := &n.stale[i]; s.level&levels != 0 {
			s.waves &^= only(w)
		}
	}
}

func isPerWave(g *model.Group, level access.Caches) bool {
	return level == access.FirstLevel && g.Kernel.CachePerWave
}

// shareInvalidates lets a barrier pass on that one wave has emptied a cache that all share.
func (n *groupNotes) shareInvalidates(g *model.Group) {
	n.stale = slices.DeleteFunc(n.stale, func(s staleLine) bool { return !isPerWave(g, s.level) && s.waves != allWaves })
}

// matters reports whether any of some waves may load old bytes through a cache before that is emptied.
func (p *policy) matters(g *model.Group, s staleLine) bool {
	if !p.Forecast {
		return g.Alive > 0
	}
	level, unaware, bits := s.level, s.waves, s.line.bitsOf(s.bytes)
	emptiesFirst := func(w *model.Wavefront) bool {
		return unaware&only(w) == 0 ||
			!w.Stopped() && !atSplitBarrier(w) && future(w, p.knowledge.barrierSlot()).wanted[levelIndex(level)] == 0
	}
	isEmptyAfterBarrier := !isPerWave(g, level) && slices.ContainsFunc(g.Waves, emptiesFirst)
	return slices.ContainsFunc(g.Waves, func(w *model.Wavefront) bool {
		wanted := future(w, s.line.slot).wanted
		return unaware&only(w) != 0 && wanted[levelIndex(level)]&bits != 0 &&
			(!isEmptyAfterBarrier || w.Admitted || wanted[levelIndex(beforeBarrier)]&bits != 0)
	})
}

// noteInvalidate looks out for code that empties a far cache after the near ones, which may meanwhile have filled from it.
func (p *policy) noteInvalidate(w *model.Wavefront, levels access.Caches) {
	if levels&access.FirstLevel != 0 {
		p.halfInvalidated = nil
	} else if levels&(access.GL1|access.DeviceL2) != 0 {
		p.halfInvalidated = w
	}
}

func (p *policy) checkInvalidateOrder() {
	if w := p.halfInvalidated; w != nil {
		waitsToGoOn := w.WaitsForTurn() && w.Registers.Next().Access.Invalidates&access.FirstLevel != 0
		p.notes.invalidatesOutwards, p.halfInvalidated = p.notes.invalidatesOutwards || !waitsToGoOn, nil
	}
}
