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

	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

// Options says what to run, and on what.
type Options struct {
	Command      []string
	Target       string // a valid target ID, or empty for one that the program has code for
	Devices      int
	ComputeUnits int
	Seed         uint64 // of the first run; the others follow
	Runs         int
	NoFastPath   bool
	// Patience is how long kernels may wait for a host that is not waiting for them, before that counts as a hang.
	Patience time.Duration

	Stdin, Stdout, Stderr *os.File
	Progress              func() // called after each of several runs; may be nil
}

// Run runs the program under each seed. It kills whatever child processes the caller gains in the meantime.
// An error means bad input.
func Run(ctx context.Context, options Options) (*Results, error) {
	// The program's memory is not on the heap, which is so small that the collector would hardly ever rest.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	library, err := shim.Build(ctx)
	if err != nil {
		return nil, err
	}
	family, err := adoptOrphans()
	if err != nil {
		return nil, err
	}
	outcomes, err := runSeeds(ctx, &options, library)
	results := judge(&options, outcomes)
	results.Interrupted = results.Interrupted || ctx.Err() != nil
	results.Killed = family.killAll()
	return results, err
}

func newRun(options *Options, seed uint64) *run {
	return &run{options: options, seed: seed, journal: journal{calls: map[uint64][]shim.Request{}}, outcome: outcome{seed: seed}}
}

func runSeeds(ctx context.Context, options *Options, library shim.Library) ([]*outcome, error) {
	if options.Runs == 1 {
		r := newRun(options, options.Seed)
		return []*outcome{&r.outcome}, r.execute(ctx, library, streams{options.Stdin, options.Stdout, options.Stderr})
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var all batch
	for i := 0; i < options.Runs && ctx.Err() == nil; i++ {
		group.Go(func() error { return all.run(ctx, newRun(options, options.Seed+uint64(i)), library) })
	}
	err := group.Wait()
	slices.SortFunc(all.outcomes, func(a, b *outcome) int { return cmp.Compare(a.seed, b.seed) })
	return all.outcomes, errors.Join(err, all.output.replay(options), all.output.close())
}

// batch is several runs. It keeps the output of one: the first that did not pass, or else the first.
type batch struct {
	mutex    sync.Mutex
	outcomes []*outcome
	shown    *outcome
	output   streams
}

func (b *batch) run(ctx context.Context, r *run, library shim.Library) error {
	if ctx.Err() != nil {
		return nil
	}
	output, err := capture()
	if err != nil {
		return err
	}
	err = r.execute(ctx, library, output)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.outcomes = append(b.outcomes, &r.outcome)
	if b.shown == nil || r.outcome.showsMoreThan(b.shown) {
		b.shown, b.output, output = &r.outcome, output, b.output
	}
	if r.options.Progress != nil {
		r.options.Progress()
	}
	return errors.Join(err, output.close())
}

// capture returns streams that have no name, and so leave nothing behind.
func capture() (streams, error) {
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
	from := func(file *os.File) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }
	return errors.Join(only(io.Copy(to.Stdout, from(s.out))), only(io.Copy(to.Stderr, from(s.err))))
}

func (s streams) close() error {
	if s.out == nil {
		return nil
	}
	return errors.Join(s.out.Close(), s.err.Close())
}
