package check

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/explain"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

func (c *checker) addFindings(m *model.Machine, failures []*search.Failure) error {
	for _, failure := range failures {
		search.Shorten(m, failure)
		if err := c.addFinding(m, failure); err != nil {
			return fmt.Errorf("internal error: cannot replay the %s found in %s: %w", failure.Kind, c.result.Kernel, err)
		}
	}
	return nil
}

func (c *checker) addFinding(m *model.Machine, failure *search.Failure) error {
	f, err := explain.Failure(m, failure, c.plan.Outputs)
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
	if m.Model.WarmCaches && !c.Warm {
		f.Kind, f.Severity = finding.MissingAcquire, finding.Warning
		f.Message = "passes only because its caches start empty; with an old line in one, " + f.Message
	}
	f.Target, f.TargetID, f.Input = c.result.Target, c.result.TargetID, c.result.File
	f.Run = c.save(m, failure)
	c.result.Findings = append(c.result.Findings, f)
	return nil
}

var outputSeed = maphash.MakeSeed()

// watchResults makes a search tell its runs apart by their outputs, if the user has asked about those.
func (c *checker) watchResults(found *search.Found) {
	if !c.Deterministic && !c.Outcomes {
		return
	}
	found.Deterministic = c.Deterministic
	found.Results = func(s *model.State) uint64 {
		var digest maphash.Hash
		digest.SetSeed(outputSeed)
		for _, r := range c.plan.Outputs {
			bytes := make([]byte, r.Size)
			s.Read(r.Addr, bytes)
			_, _ = digest.Write(bytes) // never fails
		}
		return digest.Sum64()
	}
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
