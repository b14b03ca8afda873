package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/batch"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// unit is one launch on one target, and what check said of it before any patch.
type unit struct {
	spec   *launch.Spec
	before finding.Result
}

// build is one source file for one target.
type build struct{ path, targetID string }

func (u *unit) build() build {
	o := u.spec.Kernel().Object
	return build{o.Input, o.TargetID}
}

// verdict is what a unit gave under some draft.
type verdict struct {
	unit   *unit
	spec   *launch.Spec // bound to the draft's code
	result finding.Result
}

// objection returns the finding that keeps a patch from being accepted: an error, or a warning that it has brought.
// A livelock is no objection, since only the error may have hidden it.
func (v verdict) objection() *finding.Finding {
	for i, f := range v.result.Findings {
		known := slices.ContainsFunc(v.unit.before.Findings, func(old finding.Finding) bool { return old.Kind == f.Kind })
		if f.Severity == finding.Error || f.Severity == finding.Warning && !known && f.Kind != finding.Livelock {
			return &v.result.Findings[i]
		}
	}
	return nil
}

func (v verdict) fails() bool {
	return v.objection() != nil || v.result.Verdict == finding.Unsupported && v.unit.before.Verdict != finding.Unsupported
}

// trial is a draft, built and checked up to the first launch that fails.
type trial struct {
	draft    draft
	verdicts []verdict
	unbuilt  error // what the compiler said, if it refused the draft
}

func (t *trial) failures() []verdict {
	return slices.DeleteFunc(slices.Clone(t.verdicts), func(v verdict) bool { return !v.fails() })
}

func (t *trial) passes() bool { return t.unbuilt == nil && len(t.failures()) == 0 }

var errTrials = errors.New("the trials ran out")

// try checks the launch that is likeliest to fail by itself, since most drafts end there.
func (r *repairer) try(ctx context.Context, d draft, likeliest *unit) (*trial, error) {
	if r.trials++; r.trials > r.Trials {
		return nil, errTrials
	}
	b, err := r.newBuilder(d)
	if err != nil {
		return nil, err
	}
	defer b.close()
	r.units = slices.Insert(slices.DeleteFunc(r.units, func(u *unit) bool { return u == likeliest }), 0, likeliest)
	t := &trial{draft: d}
	for rest, size := r.units, 1; len(rest) > 0 && t.passes(); size = min(r.Check.Workers, len(rest)) {
		if err := r.checkSome(ctx, b, t, rest[:size]); err != nil {
			return nil, err
		}
		rest = rest[size:]
	}
	return t, context.Cause(ctx)
}

func (r *repairer) checkSome(ctx context.Context, b *builder, t *trial, units []*unit) error {
	var specs []*launch.Spec
	if specs, t.unbuilt = b.launches(ctx, units); t.unbuilt != nil {
		return nil
	}
	results, err := batch.Run(ctx, specs, r.Check, unwatched{})
	for i, result := range results {
		t.verdicts = append(t.verdicts, verdict{units[i], specs[i], result})
	}
	return err
}

// builder compiles the user's files as a draft has them, and leaves them as they are.
type builder struct {
	tools   *toolchain.Toolchain
	folder  string
	copies  map[string]string // of assembly, which clang cannot be told to read from elsewhere
	objects map[build]func() (*codeobj.Object, error)
}

func (r *repairer) newBuilder(d draft) (b *builder, err error) {
	b = &builder{copies: map[string]string{}, objects: map[build]func() (*codeobj.Object, error){}}
	if b.folder, err = os.MkdirTemp("", "wavecheck-fix-"); err != nil {
		return nil, fmt.Errorf("no temporary folder to build in: %w", err)
	}
	options := r.Source
	// Clang silently drops an atomic whose order is not one that it can have.
	options.Flags = append(slices.Clone(options.Flags), "-Werror=atomic-memory-ordering")
	for i, c := range d.patch() {
		folder := filepath.Join(b.folder, fmt.Sprint(i))
		copied := filepath.Join(folder, filepath.Base(c.Path))
		err = errors.Join(err, os.Mkdir(folder, 0o700), os.WriteFile(copied, []byte(c.After), 0o600))
		if toolchain.LanguageOf(c.Path) == toolchain.Assembly {
			b.copies[resolved(c.Path)] = copied
			options.Flags = append(options.Flags, "-fdebug-prefix-map="+folder+"="+filepath.Dir(c.Path), "-I", filepath.Dir(c.Path))
		} else {
			options.Flags = append(options.Flags, "-Xclang", "-remap-file", "-Xclang", c.Path+";"+copied)
		}
	}
	if err == nil {
		b.tools, err = toolchain.New(options)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.folder))
	}
	return b, nil
}

func (b *builder) close() {
	_ = errors.Join(b.tools.Close(), os.RemoveAll(b.folder)) // only temporary files are left
}

// launches returns the units' launches in the draft's code.
func (b *builder) launches(ctx context.Context, units []*unit) (specs []*launch.Spec, err error) {
	for _, u := range units {
		if what := u.build(); b.objects[what] == nil {
			b.objects[what] = sync.OnceValues(func() (*codeobj.Object, error) {
				return b.tools.Object(ctx, cmp.Or(b.copies[resolved(what.path)], what.path), what.targetID)
			})
		}
	}
	specs = make([]*launch.Spec, len(units))
	var group errgroup.Group
	for i, u := range units {
		group.Go(func() error {
			o, err := b.objects[u.build()]()
			if err == nil {
				specs[i], err = u.spec.In(o)
			}
			return err
		})
	}
	return specs, group.Wait()
}

type unwatched struct{}

func (unwatched) Advanced(*launch.Spec, check.Progress) {}
func (unwatched) Finished(*launch.Spec)                 {}
