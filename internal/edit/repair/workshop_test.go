package repair_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/edit/repair"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// workshop builds the campaign's sources, as they are right and as a mutant has left them.
type workshop struct {
	t               *testing.T
	folders         []string // which hold headers, and may change
	tools, frontEnd *toolchain.Toolchain
	originals       map[[2]string]*original // by path and target
}

// original is a source as it is right, which other tests show, on one target.
type original struct {
	subject
	launches  []*launch.Spec
	functions map[[2]string]bool // that its code is made of, by file and name
	bitcode   []byte             // before any optimisation
}

func (o *original) object() *codeobj.Object { return o.launches[0].Kernel().Object }

func newWorkshop(t *testing.T, folders ...string) *workshop {
	open := func(flags ...string) *toolchain.Toolchain {
		tools, err := toolchain.New(toolchain.Options{Headers: toolchain.Builtin, Includes: folders, Flags: flags})
		must(t, err)
		t.Cleanup(func() { must(t, tools.Close()) })
		return tools
	}
	return &workshop{t, folders, open(), open("-g0", "-emit-llvm", "-Xclang", "-disable-llvm-passes"), map[[2]string]*original{}}
}

// original must first be called while the files are right.
func (w *workshop) original(path, target string) *original {
	key := [2]string{path, target}
	if w.originals[key] != nil {
		return w.originals[key]
	}
	o := &original{subject: subject{path: path, includes: w.folders, targets: []string{target}, options: check.Options{States: *states}}}
	o.launches, o.functions = o.specs(w.t, target), map[[2]string]bool{}
	for _, in := range instructions(o.object()) {
		for _, frame := range append(o.object().Frames(in.Addr), framesAt(o.object(), in.Addr)...) {
			name, _, _ := strings.Cut(frame.Function, "<")
			o.functions[[2]string{frame.File, name}] = true
		}
	}
	var err error
	o.bitcode, err = w.frontEnd.Build(w.t.Context(), path, target)
	must(w.t, err)
	w.originals[key] = o
	return o
}

// frontEndIgnores reports whether a mutant leaves the unoptimised code as it was, which is much quicker to see than a build.
func (w *workshop) frontEndIgnores(o *original) bool {
	bitcode, err := w.frontEnd.Build(w.t.Context(), o.path, o.targets[0])
	return err != nil || bytes.Equal(bitcode, o.bitcode)
}

// rebuilt returns the original's launches in the files as they are now, or none if those do not build.
func (w *workshop) rebuilt(o *original) (now []*launch.Spec) {
	object, err := w.tools.Object(w.t.Context(), o.path, o.targets[0])
	if err != nil {
		return nil
	}
	for _, spec := range o.launches {
		spec, err = spec.In(object)
		must(w.t, err)
		now = append(now, spec)
	}
	return now
}

// firstFailing returns the job of the first launch that a mutant breaks, and that launch as it was.
func (w *workshop) firstFailing(o *original) (job repair.Job, before *launch.Spec) {
	for i, spec := range w.rebuilt(o) {
		if bytes.Equal(spec.Kernel().Code, o.launches[i].Kernel().Code) {
			continue
		}
		job = o.job()
		if job.Specs = []*launch.Spec{spec}; firstFailure(run(w.t, &job).Results) >= 0 {
			return job, o.launches[i]
		}
	}
	return job, nil
}

// wholeFile returns the job of every launch of a mutant's source on every target, and those launches as they were.
func (w *workshop) wholeFile(m mutant, failed *original) (job repair.Job, before []*launch.Spec) {
	job = failed.job()
	for target := range strings.SplitSeq(*targets, ",") {
		must(w.t, os.WriteFile(m.Path, []byte(m.Before), 0o600))
		o := w.original(failed.path, target)
		must(w.t, os.WriteFile(m.Path, []byte(m.After), 0o600))
		job.Specs, before = append(job.Specs, w.rebuilt(o)...), append(before, o.launches...)
	}
	return *run(w.t, &job), before
}
