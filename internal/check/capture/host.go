package capture

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// This file finds the launches that need the host, which check would fail for want of it.

var digestSeed = maphash.MakeSeed()

// watchServices returns a function that reports whether printf or malloc have used the runtime's memory since.
func watchServices(d *plan.Dispatch, space *memory.Map) func() bool {
	var watched []*memory.Allocation
	for kind, addr := range d.Services {
		if a := space.Find(addr); a != nil && kind != plan.GridBarrierArgument {
			watched = append(watched, a)
		}
	}
	digest := func() (sum uint64) {
		for _, a := range watched {
			sum += maphash.Bytes(digestSeed, a.Bytes)
		}
		return sum
	}
	before := digest()
	return func() bool { return digest() != before }
}

// neverEnds reports whether a launch file is stuck in one of a few schedules or, if none of those ends, in a short search.
func neverEnds(ctx context.Context, path string) (bool, error) {
	spec, err := load(path)
	if err != nil {
		return false, err
	}
	options := check.Options{SampleOnly: true, Samples: 3, Workers: 1, Time: 10 * time.Second}
	result, err := check.Run(ctx, spec, options)
	if options.SampleOnly = false; err == nil && result.Samples == 0 {
		result, err = check.Run(ctx, spec, options)
	}
	return err == nil && slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.Kind == finding.Hang || f.Kind == finding.Stall }), err
}

func load(path string) (*launch.Spec, error) {
	finder, _ := launch.NewFinder(launch.Flags{}) // there is no flag to be wrong
	code, err := finder.UseFile(path)
	if err != nil {
		return nil, err
	}
	for o, err := range codeobj.Open(code) {
		if err != nil {
			return nil, err
		}
		specs, err := finder.Find(o, nil)
		if err != nil {
			return nil, err
		}
		if len(specs) > 0 {
			return specs[0], nil
		}
	}
	return nil, finder.Unmatched()
}
