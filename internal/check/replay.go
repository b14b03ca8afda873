package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

func (c *checker) save(m *model.Machine, f *search.Failure) *finding.Run {
	run := saveSteps(&f.Run)
	run.Code, run.Launch, run.Model = c.plan.Object.Digest(), c.result.Launch, m.Model
	run.Kind, run.Cycle = f.Kind, f.Cycle
	if f.Race != nil {
		run.Lead = f.Race.Lead
	}
	if f.Other != nil {
		run.Other = saveSteps(f.Other)
	}
	return run
}

func saveSteps(r *search.Run) *finding.Run {
	saved := &finding.Run{Sharing: r.Sharing, Choices: make([]string, len(r.Steps))}
	for i, name := range r.Steps {
		saved.Choices[i] = name.String()
	}
	return saved
}

func loadSteps(saved *finding.Run) (*search.Run, error) {
	r := &search.Run{Sharing: saved.Sharing, Steps: make([]model.Name, len(saved.Choices))}
	for i, choice := range saved.Choices {
		var err error
		if r.Steps[i], err = model.ParseName(choice); err != nil {
			return nil, fmt.Errorf("choices: %w", err)
		}
	}
	return r, nil
}

func load(saved *finding.Run) (*search.Failure, error) {
	if !slices.Contains(search.Kinds, saved.Kind) || saved.Kind == model.Unsupported {
		return nil, fmt.Errorf("kind is %q; expected a kind of finding, such as %q", saved.Kind, finding.Assertion)
	}
	if saved.Cycle < 0 || saved.Cycle > len(saved.Choices) {
		return nil, fmt.Errorf("cycle is %d; expected at most the %d choices", saved.Cycle, len(saved.Choices))
	}
	run, err := loadSteps(saved)
	if err != nil {
		return nil, err
	}
	f := &search.Failure{Kind: saved.Kind, Run: *run, Cycle: saved.Cycle}
	if saved.Other != nil {
		f.Other, err = loadSteps(saved.Other)
	}
	return f, err
}

// Replay takes the steps of a saved run again, and explains its failure.
func Replay(_ context.Context, spec *launch.Spec, saved *finding.Run) (finding.Result, error) {
	c, m, err := newChecker(spec, Options{}, saved.Model)
	if err != nil {
		return finding.Result{}, err
	}
	if digest := c.plan.Object.Digest(); digest != saved.Code {
		return c.result, fmt.Errorf("code is %q, but this build of %s for %s has %q: the run was saved from another binary",
			saved.Code, c.result.File, c.result.Target, digest)
	}
	if c.result.Launch != saved.Launch {
		return c.result, fmt.Errorf("launch is %q; expected %q", saved.Launch, c.result.Launch)
	}
	failure, err := load(saved)
	if err != nil {
		return c.result, err
	}
	if failure.Kind == finding.Race {
		if err := c.newFound(m).FindRace(m, failure, saved.Lead); err != nil {
			return c.result, fmt.Errorf("choices: %w", err)
		}
	}
	if err := c.addFinding(m, failure); err != nil {
		return c.result, fmt.Errorf("choices: %w", err)
	}
	c.result.Verdict = finding.Failed
	if c.result.Findings[0].Severity != finding.Error {
		c.result.Verdict, c.result.Reason = finding.NoBugFound, "only the saved run was taken"
	}
	return c.result, nil
}
