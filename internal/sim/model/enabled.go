package model

import "slices"

// Steps appends every step of s. A load's choices stand together, oldest bytes first.
func (st *Stepper) Steps(s *State, steps []Step) []Step {
	for g := range s.Workgroups {
		for w := range s.Workgroups[g].Waves {
			steps = st.WaveSteps(s, g, w, steps)
		}
		steps = st.Evictions(s, g, steps)
	}
	return st.OuterSteps(s, steps)
}

// GroupOf returns the index of the workgroup that a name mentions, or -1 if s has none such.
func (s *State) GroupOf(n Name) int {
	return slices.IndexFunc(s.Workgroups, func(g *Group) bool { return g.ID == n.Group && g.Kernel.Stream == n.Stream })
}

// StepsLike appends steps of s, among them all that share a name's verb and actor.
func (st *Stepper) StepsLike(s *State, n Name, steps []Step) []Step {
	switch group := s.GroupOf(n); {
	case group < 0:
		return st.OuterSteps(s, steps)
	case n.Verb == Evict:
		return st.Evictions(s, group, steps)
	case n.Wave >= 0 && n.Wave < s.Waves(group):
		return st.WaveSteps(s, group, n.Wave, steps)
	}
	return steps
}

// Groups is the number of workgroups in s.
func (s *State) Groups() int { return len(s.Workgroups) }

// Waves is the number of waves in the group at an index.
func (s *State) Waves(group int) int { return len(s.Workgroups[group].Waves) }

// WaveSteps appends the steps of one wave of the group at an index.
func (st *Stepper) WaveSteps(s *State, group, wave int, steps []Step) []Step {
	for request := range s.Workgroups[group].Waves[wave].Queue {
		if _, blocked := st.Blocker(s.Workgroups[group], wave, request); !blocked {
			steps = st.RequestSteps(s, group, wave, request, steps)
		}
	}
	return ResumeStep(s, group, wave, steps)
}

// ResumeStep appends the step in which a wave that has paused goes on.
func ResumeStep(s *State, group, wave int, steps []Step) []Step {
	g := s.Workgroups[group]
	if w := g.Waves[wave]; w.CanResume() {
		name := Name{Verb: Resume, Stream: g.Kernel.Stream, Group: g.ID, Wave: wave, Site: w.Registers.Next().Addr}
		steps = append(steps, Step{Name: name, group: group})
	}
	return steps
}

// RequestSteps appends the steps of a request that nothing blocks: one for each result that it can have (rule 9).
func (st *Stepper) RequestSteps(s *State, group, wave, request int, steps []Step) []Step {
	g := s.Workgroups[group]
	r := g.Waves[wave].Queue[request]
	step := Step{
		Name:  Name{Verb: Perform, Stream: g.Kernel.Stream, Group: g.ID, Wave: wave, Site: r.Instr.Addr, Addr: r.Addr},
		group: group, request: request,
	}
	offer := func() {
		if steps = append(steps, step); r.Collides {
			other := step
			other.Value, other.Downwards = ^step.Value, true
			steps = append(steps, other)
		}
	}
	if r.Line == nil || r.Access.Hits == 0 {
		offer()
		return steps
	}
	for i, c := range st.listChoices(s, g, wave, r.Transfer) {
		step.Value, step.choice, step.Optional, step.Stale = c.digest, i, i > 0, c.stale
		offer()
	}
	return steps
}

// Evictions appends a step for each dirty line in the die's L2 of the group at an index.
func (st *Stepper) Evictions(s *State, group int, steps []Step) []Step {
	for line := range s.Workgroups[group].Dirty {
		steps = s.Workgroups[group].Dirty[line].Evictions(DieEviction(s, group, line), steps)
	}
	return steps
}

// Evictions appends the eviction of a whole dirty line, and those of its first few writes.
func (d *DirtyLine) Evictions(whole Step, steps []Step) []Step {
	steps = append(steps, whole)
	for writes := 1; writes < len(d.writes); writes++ {
		part := whole
		part.Value, part.choice, part.Optional = uint64(writes), writes, true
		steps = append(steps, part)
	}
	return steps
}

// DieEviction is the step that evicts a whole line from a die's L2. Only the end of a dispatch owes it (rules 9 and 11).
func DieEviction(s *State, group, line int) Step {
	g := s.Workgroups[group]
	name := Name{Verb: Evict, Stream: g.Kernel.Stream, Group: g.ID, Addr: g.Dirty[line].Addr}
	return Step{Name: name, Optional: !s.drained(g.Kernel), group: group, request: line}
}

// DeviceEviction is DieEviction for the L2 of a GPU.
func DeviceEviction(s *State, device, line int) Step {
	name := Name{Verb: Evict, Stream: device, Group: NoGroup, Addr: s.L2s[device].Dirty[line].Addr}
	return Step{Name: name, Optional: !s.isEnding(device), request: line}
}

// OuterSteps appends the steps that belong to no running workgroup.
func (st *Stepper) OuterSteps(s *State, steps []Step) []Step {
	for device, l2 := range s.L2s {
		for line := range l2.Dirty {
			steps = l2.Dirty[line].Evictions(DeviceEviction(s, device, line), steps)
		}
	}
	for i := range s.Work {
		if c := &s.Work[i]; c.Kernel() == nil {
			steps = hostSteps(s, c, steps)
		} else if len(c.waiting) > 0 && s.hasFreeSlot(c.Kernel()) {
			for _, id := range c.waiting {
				steps = append(steps, Step{Name: Name{Verb: Start, Stream: c.ID, Group: int(id)}})
			}
		}
	}
	return steps
}

// RequestOf returns the request that a step performs, with its workgroup.
func (s *State) RequestOf(step *Step) (*Group, *Transfer) {
	g := s.Workgroups[step.group]
	return g, g.Waves[step.Wave].Queue[step.request].Transfer
}
