package evidence

import (
	"fmt"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// teamResult is what a team leaves in global memory.
type teamResult struct {
	read  [maxTeamWaves]uint32
	cells [globalCells]uint32
}

// teamState is a team whose waves take turns on one memory.
type teamState struct {
	teamResult
	lds     [2][ldsCells]uint32
	next    [maxTeamWaves]int
	waiting [maxTeamWaves]bool
}

func (p *team) hasEnded(s *teamState, id int) bool {
	return !s.waiting[id] && s.next[id] == p.rounds*len(p.parts[id%len(p.parts)])
}

// after returns the state after a wave's next move, which is the same state if the wave spins.
func (p *team) after(s teamState, id int) teamState {
	part, group := p.parts[id%len(p.parts)], id/p.waves
	m := part[s.next[id]%len(part)]
	switch s.next[id]++; {
	case m.ifOdd && s.read[id]&1 == 0:
	case m.apply == nil:
		s.waiting[id] = true
	default:
		cell := &s.cells[m.cell%globalCells]
		if m.cell >= globalCells {
			cell = &s.lds[group][m.cell-globalCells]
		}
		if m.spins() && *cell == m.value {
			s.next[id]--
		}
		if m.returns {
			s.read[id] = s.read[id]*7 + *cell
		}
		*cell = m.apply(*cell, m.value)
	}
	for other := group * p.waves; other < (group+1)*p.waves; other++ {
		if !s.waiting[other] && !p.hasEnded(&s, other) {
			return s
		}
	}
	clear(s.waiting[group*p.waves:][:p.waves])
	return s
}

// interleavings returns what the runs that end leave, and whether any run comes to a state in which all waves wait.
func (p *team) interleavings() (results map[teamResult]bool, hangs bool) {
	results, visited := map[teamResult]bool{}, map[teamState]bool{}
	var visit func(s teamState)
	visit = func(s teamState) {
		if visited[s] {
			return
		}
		visited[s] = true
		isLast, moves := true, false
		for id := range p.groups * p.waves {
			if !s.waiting[id] && !p.hasEnded(&s, id) {
				next := p.after(s, id)
				isLast, moves = false, moves || next != s
				visit(next)
			}
		}
		if hangs = hangs || !isLast && !moves; isLast {
			results[s.teamResult] = true
		}
	}
	visit(teamState{
		teamResult: teamResult{cells: [...]uint32{cellStart, cellStart, cellStart}},
		lds:        [2][ldsCells]uint32{{cellStart, cellStart}, {cellStart, cellStart}},
	})
	return results, hangs
}

func teamResults(t *testing.T, outcomes []finding.Outcome) map[teamResult]bool {
	t.Helper()
	results := map[teamResult]bool{}
	for _, final := range outcomes {
		var r teamResult
		for id := range r.read {
			r.read[id] = uint32(word(t, final, "seen", id*lineWords))
		}
		for cell, index := range cellWords {
			if r.cells[cell] = cellStart; final[fmt.Sprintf("m[%d]", index)] != "" {
				r.cells[cell] = uint32(word(t, final, "m", index))
			}
		}
		results[r] = true
	}
	return results
}

func showsOnly(t *testing.T, spec *launch.Spec, options check.Options, allowed map[teamResult]bool) bool {
	t.Helper()
	r, _ := runPastRaces(t, spec, options)
	return r.Verdict == finding.Verified && missing(teamResults(t, r.Outcomes), allowed) == nil
}

// TestTeams wants every interleaving from any team, and nothing else from one that synchronises.
// Unlike the unreduced search, this oracle shares nothing with the machine.
func TestTeams(t *testing.T) {
	figures := newTally(t)
	eachBatch(t, sized(12, 300), func(t *testing.T, b build, seeds []int) {
		for i, spec := range b.launches(t, sources(b, seeds, teamSource)) {
			options := check.Options{Outcomes: true, Samples: 1, Warm: startsWarm(seeds[i]), States: sized(2_000, 20_000)}
			result, _ := runPastRaces(t, spec, options)
			if wasCut(result) || result.OutcomeCount > len(result.Outcomes) {
				figures.add("too large to compare", 1)
				continue
			}
			p, source := generateTeam(b, seeds[i]), teamSource(b, seeds[i])
			interleaved, hangs := p.interleavings()
			if got := summary(result); hangs && got != "hang" || !hangs && got != verified {
				t.Errorf("%s %s, while an interleaving hangs: %t, in\n%s", got, result.Reason, hangs, source)
				continue
			}
			if figures.add("programs", 1); hangs {
				figures.add("programs that hang, as an interleaving does", 1)
				continue
			}
			seen := teamResults(t, result.Outcomes)
			if lost := missing(interleaved, seen); lost != nil {
				t.Errorf("the interleavings %v are never seen in\n%s", lost, source)
			}
			switch weak := missing(seen, interleaved); {
			case p.discipline == sequential && weak != nil &&
				showsOnly(t, storePassesBarrier.repair(t, b, source), options, interleaved):
				figures.add("programs with a forbidden outcome: "+storePassesBarrier.name, 1)
			case p.discipline != careless && weak != nil:
				t.Errorf("no interleaving gives %v, which are seen (warm: %t) in\n%s", weak, startsWarm(seeds[i]), source)
			case p.discipline != careless:
				figures.add("synchronised programs that show the interleavings alone", 1)
			case weak != nil:
				figures.add("careless programs that show a weak outcome", 1)
			}
			figures.add("outcomes of interleavings", len(interleaved))
		}
	})
}
