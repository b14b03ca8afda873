package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/explain"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// newFound returns what one search fills.
func (c *checker) newFound(m *model.Machine) *search.Found {
	found := &search.Found{Outputs: c.plan.Outputs, Intents: c.intents}
	if !m.Model.WarmCaches || c.Warm {
		found.KeepsEnds, found.Deterministic = c.Deterministic || c.Outcomes, c.Deterministic
	}
	if c.Accepts != nil {
		found.Accepts = func(failure *search.Failure) bool {
			if c.VerdictOnly {
				return c.Accepts(finding.Finding{Kind: failure.Kind})
			}
			f, err := c.describe(m, failure)
			return err == nil && c.Accepts(f)
		}
	}
	return found
}

func (c *checker) addFindings(m *model.Machine, failures []*search.Failure) error {
	for _, failure := range failures {
		if failure.Race == nil && !failure.Accepted {
			search.Shorten(m, failure)
		}
		if err := c.addFinding(m, failure); err != nil {
			return fmt.Errorf("internal error: cannot replay the %s found in %s: %w", failure.Kind, c.result.Kernel, err)
		}
	}
	return nil
}

func (c *checker) describe(m *model.Machine, failure *search.Failure) (finding.Finding, error) {
	f, err := explain.Failure(m, failure, c.plan.Outputs)
	f.Target, f.TargetID, f.Input = c.result.Target, c.result.TargetID, c.result.File
	if m.Model.WarmCaches && !c.Warm && f.Severity == finding.Error && f.Kind != model.Unsupported && !c.acceptedWhenCold(&f) && !c.isRaceAnyway(failure.Race, f) {
		f.Kind = finding.MissingAcquire
		f.Message = "passes only because its caches start empty; with an old line in one, " + f.Message
		if m.Peers && !m.Target.CanInvalidateL2() && !m.Model.ColdL2 {
			f.Severity = finding.Warning
			f.Advise(finding.Remedy{Action: finding.UseMemoryThatPassesL2})
		}
	}
	return f, err
}

// acceptedWhenCold reports whether the user has accepted a problem that needs no warm cache.
func (c *checker) acceptedWhenCold(f *finding.Finding) bool {
	return c.Accepts != nil && slices.ContainsFunc(c.result.Findings, func(known finding.Finding) bool {
		return finding.SameProblem(&known, f) && c.Accepts(known)
	})
}

func (c *checker) addFinding(m *model.Machine, failure *search.Failure) error {
	f, err := c.describe(m, failure)
	if err != nil {
		return err
	}
	if f.Kind == model.Unsupported {
		c.result.Reason = f.Message
		if f.Location.File != "" {
			c.result.Reason += fmt.Sprintf(" at %s:%d", f.Location.File, f.Location.Line)
		}
		if m.Model.WarmCaches {
			c.result.Reason = "with warm caches, the model lacks " + c.result.Reason
		}
		return nil
	}
	if failure.Race != nil && !c.makeRoomFor(f) {
		return nil
	}
	f.Run = c.save(m, failure)
	c.result.Findings = append(c.result.Findings, f)
	return nil
}

// isRaceAnyway reports whether what warm caches show is a race that no acquire would end, or that is known or accepted.
func (c *checker) isRaceAnyway(race *search.Race, f finding.Finding) bool {
	return race != nil && (!race.Stale || c.raceLike(f) >= 0 || c.Accepts != nil && c.Accepts(f))
}

// linesOf returns the pair of source lines that a race lies between. Code that has none gives addresses.
func (c *checker) linesOf(f finding.Finding) map[finding.Location]bool {
	lines := map[finding.Location]bool{}
	for _, site := range f.Sites {
		lines[cmp.Or(c.plan.Object.Location(site.Address), finding.Location{Line: int(site.Address)})] = true
	}
	return lines
}

// raceLike returns the index of the known race between the same lines as another, or -1.
func (c *checker) raceLike(f finding.Finding) int {
	return slices.IndexFunc(c.result.Findings, func(known finding.Finding) bool {
		return known.Run != nil && known.Run.Kind == finding.Race && maps.Equal(c.linesOf(f), c.linesOf(known))
	})
}

// makeRoomFor reports whether a race says more than the known one between the same lines, which it then removes.
func (c *checker) makeRoomFor(f finding.Finding) bool {
	i := c.raceLike(f)
	if i >= 0 && f.Severity == finding.Error && c.result.Findings[i].Severity != finding.Error {
		c.result.Findings = slices.Delete(c.result.Findings, i, i+1)
		return true
	}
	return i < 0
}

// maxOutcomes bounds the report of a launch whose every schedule ends differently.
const maxOutcomes = 4096

func (c *checker) listOutcomes(m *model.Machine, ends []*model.State) {
	c.result.OutcomeCount = len(ends)
	c.result.Outcomes = explain.Names{Machine: m}.Outcomes(ends[:min(len(ends), maxOutcomes)], c.plan.Outputs)
	slices.SortFunc(c.result.Outcomes, func(a, b finding.Outcome) int {
		for _, name := range slices.Sorted(maps.Keys(a)) {
			if order := strings.Compare(a[name], b[name]); order != 0 {
				return order
			}
		}
		return 0
	})
}
