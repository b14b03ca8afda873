// Package batch runs many checks side by side, within one allowance of cores and memory.
package batch

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// leastMemory keeps the checks few enough that each can count on this much.
const leastMemory = 512 << 20

// Watcher is told how the checks are going, from several goroutines.
type Watcher interface {
	Advanced(*launch.Spec, check.Progress)
	Finished(*launch.Spec)
}

// Run returns a result for each launch. The workers and the memory of the options are for all the checks together,
// and the time is for each. Once ctx is cancelled, the checks that are left end at once with no verdict.
func Run(ctx context.Context, specs []*launch.Spec, options check.Options, watcher Watcher) ([]finding.Result, error) {
	together := max(1, min(len(specs), options.Workers, int(options.Memory/leastMemory)))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(together)
	results := make([]finding.Result, len(specs))
	var started atomic.Int64
	for i, spec := range specs {
		group.Go(func() (err error) {
			share := options
			// The last checks to start take the cores that the others are about to leave.
			share.Workers /= min(together, len(specs)-int(started.Add(1))+1)
			share.Progress = func(p check.Progress) { watcher.Advanced(spec, p) }
			defer watcher.Finished(spec)
			if ctx.Err() != nil {
				results[i] = notStarted(spec)
			} else if results[i], err = check.Run(ctx, spec, share); err != nil {
				return fmt.Errorf("%s on %s: %w", spec.Name(), spec.Kernel().Object.TargetID, err)
			}
			results[i].Model = finding.Model{Tearing: options.Tearing, Without: options.Without, Assume: options.Assume}
			return nil
		})
	}
	return results, group.Wait()
}

func notStarted(spec *launch.Spec) finding.Result {
	o := spec.Kernel().Object
	return finding.Result{
		File: o.Input, Kernel: spec.Name(), Launch: spec.String(), Target: o.Target.Name, TargetID: o.TargetID,
		Verdict: finding.NoBugFound, Reason: "interrupted before it began",
	}
}
