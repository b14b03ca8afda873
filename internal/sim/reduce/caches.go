package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// Keeps reports whether a cache may yet be asked for some words of a line, before it is next emptied.
func (p *policy) Keeps(g *model.Group, key model.CopyKey, line *model.LineUse, words uint32) bool {
	if !p.Forecast {
		return !g.Drained() && factsOf(line).loaders&loaderBit(g.Kernel.Stream, g.ID) != 0
	}
	for _, w := range g.Waves {
		if key.IsIn(key.Level, w.Index) && willLoad(w, key.Level, line)&words != 0 {
			return true
		}
	}
	return false
}

func (p *policy) DeviceKeeps(s *model.State, device int, line *model.LineUse, words uint32) bool {
	return !p.Forecast || s.HasWaitingGroups() || slices.ContainsFunc(s.Workgroups, func(g *model.Group) bool {
		return g.Kernel.Device == device && p.Keeps(g, model.CopyKey{Level: access.DeviceL2, Wave: model.AnyWave}, line, words)
	})
}

func (p *policy) MayGoStale(s *model.State, line *model.LineUse) bool {
	return !p.Forecast || willBeWritten(s, line)
}

// willLoad returns the words of a line that a wave may ask a cache for before it invalidates that.
func willLoad(w *model.Wavefront, level access.Caches, line *model.LineUse) uint32 {
	words := future(w, factsOf(line).slot).wanted[levelIndex(level)]
	for _, r := range w.Queue {
		if r.Line == line && r.Access.Hits&level != 0 {
			words |= r.Bytes.Words()
		}
	}
	return words
}

func willWrite(w *model.Wavefront, line *model.LineUse) bool {
	return future(w, factsOf(line).slot).writes != 0 ||
		slices.ContainsFunc(w.Queue, func(r model.Request) bool { return r.Line == line && r.Writes() })
}

func willBeWritten(s *model.State, line *model.LineUse) bool {
	return s.HasWaitingGroups() || len(s.Work) > 1 && hasOuterWork(s) || groupsWillWrite(s, line)
}

// hasOuterWork reports whether anything but the running dispatches is still to come.
func hasOuterWork(s *model.State) bool {
	return slices.ContainsFunc(s.Work, func(c model.Stream) bool { return c.Kernel() == nil || len(c.Operations) > 1 })
}

func groupsWillWrite(s *model.State, line *model.LineUse) bool {
	holdsDirty := func(c *model.CachedLines) bool {
		return slices.ContainsFunc(c.Dirty, func(d model.DirtyLine) bool { return d.Line == line })
	}
	return slices.ContainsFunc(s.L2s, func(l2 *model.DeviceL2) bool { return holdsDirty(&l2.CachedLines) }) ||
		slices.ContainsFunc(s.Workgroups, func(g *model.Group) bool {
			return holdsDirty(&g.CachedLines) || slices.ContainsFunc(g.Waves, func(w *model.Wavefront) bool { return willWrite(w, line) })
		})
}

// dropDeadCopies removes the lines that no load will find.
func (p *policy) dropDeadCopies(s *model.State) {
	const anyWord = ^uint32(0)
	for _, g := range s.Workgroups {
		if g.Changed() && s.Owns(g) {
			g.Copies = slices.DeleteFunc(g.Copies, func(c model.LineCopy) bool { return !p.Keeps(g, c.CopyKey, c.Line, anyWord) })
		}
	}
	for device, l2 := range s.L2s {
		dead := func(c model.LineCopy) bool { return !p.DeviceKeeps(s, device, c.Line, anyWord) }
		if slices.ContainsFunc(l2.Copies, dead) {
			own := s.OwnL2(device)
			own.Copies = slices.DeleteFunc(own.Copies, dead)
		}
	}
}
