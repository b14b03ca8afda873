// Package hip is the stand-in HIP runtime: it runs a program, and gives its kernels to the machine model.
package hip

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/wavecheck/wavecheck/internal/check/capture"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip/process"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// Options says what to run, and on what.
type Options struct {
	Command      []string
	Target       string // a valid target ID, or empty for one that the program has code for
	Devices      int
	ComputeUnits int
	Seed         uint64 // of the first run; the others follow
	Runs         int
	SeedStep     uint64        // from one run to the next; zero means 1
	Model        finding.Model // the assumptions that are switched on and off
	NoFastPath   bool
	// Patience is how long kernels may wait for a host that is not waiting for them, before that counts as a hang.
	Patience time.Duration

	// Accepts picks the findings that fail no run. It may be nil.
	Accepts func(finding.Finding) bool

	Capture *capture.Recorder // of the first run; may be nil

	Stdin, Stdout, Stderr *os.File
	Progress              *Progress // may be nil
}

// Run runs the program under each seed. It kills whatever child processes the caller gains in the meantime.
// An error means bad input.
func Run(ctx context.Context, options Options) (*verdict.Results, error) {
	// The program's memory is not on the heap, which is so small that the collector would hardly ever rest.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	library, err := shim.Build(ctx)
	if err != nil {
		return nil, err
	}
	defer library.Close()
	options.Progress = cmp.Or(options.Progress, &Progress{})
	if options.Accepts == nil {
		options.Accepts = func(finding.Finding) bool { return false }
	}
	family, err := process.AdoptOrphans()
	if err != nil {
		return nil, err
	}
	outcomes, err := runSeeds(ctx, &options, library, family)
	results := verdict.Judge(finding.Result{File: options.Command[0], TargetID: options.Target, Model: options.Model}, outcomes)
	results.Interrupted = results.Interrupted || ctx.Err() != nil
	results.Killed = family.KillAll()
	return results, err
}

func newRun(o *Options, family process.Family, seed uint64) *process.Run {
	r := &process.Run{Command: o.Command, Family: family, Outcome: verdict.Outcome{Accepts: o.Accepts}, GPUs: queue.Options{
		Target: o.Target, Devices: o.Devices, ComputeUnits: o.ComputeUnits, Seed: seed, NoFastPath: o.NoFastPath, Patience: o.Patience,
		Model: o.Model, Started: o.Progress.started,
	}}
	if seed == o.Seed {
		r.GPUs.Capture = o.Capture
	}
	return r
}

func runSeeds(ctx context.Context, options *Options, library shim.Library, family process.Family) ([]*verdict.Outcome, error) {
	if options.Runs == 1 {
		r := newRun(options, family, options.Seed)
		return []*verdict.Outcome{&r.Outcome}, r.Execute(ctx, library, process.Streams{In: options.Stdin, Out: options.Stdout, Err: options.Stderr})
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	all := batch{progress: options.Progress}
	for i := 0; i < options.Runs && ctx.Err() == nil; i++ {
		group.Go(func() error {
			return all.run(ctx, newRun(options, family, options.Seed+uint64(i)*max(options.SeedStep, 1)), library)
		})
	}
	err := group.Wait()
	slices.SortFunc(all.outcomes, func(a, b *verdict.Outcome) int { return cmp.Compare(a.Seed, b.Seed) })
	return all.outcomes, errors.Join(err, all.output.replay(options), all.output.close())
}

// batch is several runs. It keeps the output of one: the first that did not pass, or else the first.
type batch struct {
	mutex    sync.Mutex
	outcomes []*verdict.Outcome
	shown    *verdict.Outcome
	output   streams
	progress *Progress
}

func (b *batch) run(ctx context.Context, r *process.Run, library shim.Library) error {
	if ctx.Err() != nil {
		return nil
	}
	output, err := unnamedStreams()
	if err != nil {
		return err
	}
	err = r.Execute(ctx, library, process.Streams{Out: output.out, Err: output.err})
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.outcomes = append(b.outcomes, &r.Outcome)
	if b.shown == nil || r.Outcome.ShowsMoreThan(b.shown) {
		b.shown, b.output, output = &r.Outcome, output, b.output
	}
	b.progress.finished()
	return errors.Join(err, output.close())
}

// streams are the output of one run.
type streams struct{ out, err *os.File }

// unnamedStreams returns streams that have no name, and so leave nothing behind.
func unnamedStreams() (streams, error) {
	var files [2]*os.File
	for i := range files {
		descriptor, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
		if err != nil {
			return streams{}, os.NewSyscallError("memfd_create", err)
		}
		files[i] = os.NewFile(uintptr(descriptor), "captured output")
	}
	return streams{out: files[0], err: files[1]}, nil
}

func (s streams) replay(to *Options) error {
	if s.out == nil {
		return nil
	}
	_, outErr := io.Copy(to.Stdout, io.NewSectionReader(s.out, 0, math.MaxInt64))
	_, errErr := io.Copy(to.Stderr, io.NewSectionReader(s.err, 0, math.MaxInt64))
	return errors.Join(outErr, errErr)
}

func (s streams) close() error {
	if s.out == nil {
		return nil
	}
	return errors.Join(s.out.Close(), s.err.Close())
}
