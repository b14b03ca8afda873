// Package input turns the paths that a user names into code objects: it builds source, opens binaries and walks
// folders, for the targets asked for, in parallel and in bounded memory.
package input

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// bytesInFlight bounds the code objects that are being visited at one time. A larger one is visited alone.
const bytesInFlight = 256 << 20

// Loader loads inputs with one set of options, and remembers what it could not load. It must be closed.
type Loader struct {
	targets []string
	options toolchain.Options

	mutex    sync.Mutex
	tools    *toolchain.Toolchain // nil until source needs it
	headers  string
	bad      []error
	skipped  []*codeobj.ReadError
	affected map[Omission][]string
}

// New returns a loader for some target IDs. With none, source is built for the defaults and binaries give all they hold.
func New(targets []string, options toolchain.Options) (*Loader, error) {
	l := &Loader{options: options, affected: map[Omission][]string{}}
	for _, id := range targets {
		id = strings.TrimSpace(id)
		if err := checkTargetID(id); err != nil {
			return nil, err
		}
		if !slices.Contains(l.targets, id) {
			l.targets = append(l.targets, id)
		}
	}
	return l, options.Validate()
}

// Close removes temporary files.
func (l *Loader) Close() error {
	if l.tools == nil {
		return nil
	}
	return l.tools.Close()
}

// Toolchain returns what built the source, or nil if there was none.
func (l *Loader) Toolchain() *toolchain.Toolchain { return l.tools }

// Headers says whose HIP headers the source was built with, if it needed any.
func (l *Loader) Headers() string { return l.headers }

// Err describes the named inputs that gave nothing, although others did.
func (l *Loader) Err() error { return errors.Join(l.bad...) }

// Skipped lists the members that could not be read.
func (l *Loader) Skipped() []*codeobj.ReadError { return l.skipped }

// All returns every code object in the paths, in order.
func (l *Loader) All(ctx context.Context, paths ...string) ([]*codeobj.Object, error) {
	return Map(ctx, l, paths, func(o *codeobj.Object) (*codeobj.Object, error) { return o, nil })
}

// Map visits every code object in the paths, several at a time, and returns the results in the objects' order.
// An object that no result refers to is freed after its visit.
// Map fails if source does not build, if a visit fails or if nothing could be loaded; see also Err and Skipped.
func Map[T any](ctx context.Context, l *Loader, paths []string, visit func(*codeobj.Object) (T, error)) ([]T, error) {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	memory := semaphore.NewWeighted(bytesInFlight)
	var slots []*T
	err := l.walk(groupCtx, paths, func(size int, load loadFunc) error {
		weight := int64(min(size, bytesInFlight))
		if err := memory.Acquire(groupCtx, weight); err != nil {
			return err
		}
		slot := new(T)
		slots = append(slots, slot)
		group.Go(func() error {
			defer memory.Release(weight)
			o, err := load()
			if err == nil {
				*slot, err = visit(o)
			}
			return err
		})
		return nil
	})
	// A failed visit cancels the walk, and an interrupt fails both.
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if len(slots) == 0 {
		return nil, l.Err()
	}
	results := make([]T, len(slots))
	for i, slot := range slots {
		results[i] = *slot
	}
	return results, nil
}
