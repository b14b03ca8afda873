package input

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

func (w *walker) source(ctx context.Context, path string) (err error) {
	if w.tools == nil {
		if w.tools, err = toolchain.New(w.options); err != nil {
			return err
		}
	}
	if toolchain.LanguageOf(path).UsesHeaders() {
		w.headers = w.tools.Headers()
	}
	targets, err := w.targetsOf(ctx, path)
	if err != nil {
		return err
	}
	for _, id := range targets {
		if !w.wants(id) {
			continue
		}
		w.submitted++
		if err := w.submit(0, func() (*codeobj.Object, error) { return w.build(ctx, path, id) }); err != nil {
			return err
		}
	}
	return nil
}

// targetsOf returns the target that a source file or Triton's record of it names, else those asked for, else the defaults.
func (l *Loader) targetsOf(ctx context.Context, path string) ([]string, error) {
	own, suitsAny, err := l.tools.OwnTarget(ctx, path)
	if err == nil && own == "" && !toolchain.LanguageOf(path).UsesHeaders() {
		var kernel TritonKernel
		kernel, err = TritonKernelOf(path)
		own = kernel.Target.Arch
	}
	switch {
	case err != nil:
		return nil, err
	case own != "":
		if _, err := target.Lookup(own); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return []string{own}, nil
	case len(l.targets) > 0:
		return l.targets, nil
	case toolchain.LanguageOf(path) == toolchain.Assembly:
		return nil, fmt.Errorf("%s has no .amdgcn_target directive: name its GPU with --target", path)
	case !suitsAny:
		return nil, fmt.Errorf("%s was compiled for one GPU, but does not say which: name it with --target", path)
	}
	var defaults []string
	for _, t := range target.Defaults() {
		defaults = append(defaults, t.Name)
	}
	return defaults, nil
}

func (l *Loader) build(ctx context.Context, path, targetID string) (*codeobj.Object, error) {
	o, err := l.tools.Object(ctx, path, targetID)
	if err != nil {
		return nil, err
	}
	testsArch, err := l.tools.TestsCUDAArch(path)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for omission, applies := range map[Omission]bool{AssertionsRemoved: toolchain.AssertionsRemoved(o.File()), CUDAArchUndefined: testsArch} {
		if applies {
			l.affected[omission] = append(l.affected[omission], path)
		}
	}
	return o, err
}

// Omission is a way in which the code that was built holds less than its source seems to say.
type Omission uint8

// The omissions.
const (
	AssertionsRemoved Omission = iota
	CUDAArchUndefined
)

// Affected lists the source files that an omission applies to.
func (l *Loader) Affected(by Omission) []string {
	return slices.Compact(slices.Sorted(slices.Values(l.affected[by])))
}

// Text returns the source of an object as the compiler saw it, or nil if it was not built from source.
func (l *Loader) Text(ctx context.Context, o *codeobj.Object) ([]byte, error) {
	if toolchain.LanguageOf(o.Input) == toolchain.NotSource || l.tools == nil {
		return nil, nil
	}
	return l.tools.Text(ctx, o.Input, o.TargetID)
}
