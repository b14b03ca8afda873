package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

type loadFunc func() (*codeobj.Object, error)

// walker hands on one code object after another, or the means to build it.
type walker struct {
	*Loader
	submit func(size int, load loadFunc) error
	served map[string]bool // the targets asked for that some input holds

	// Of the named path in hand:
	offered    map[string]bool // target IDs
	submitted  int
	unreadable []*codeobj.ReadError
}

func (l *Loader) walk(ctx context.Context, paths []string, submit func(size int, load loadFunc) error) error {
	for _, path := range paths {
		if err := checkPath(path); err != nil {
			return err
		}
	}
	w := &walker{Loader: l, submit: submit, served: map[string]bool{}}
	for _, path := range paths {
		if err := w.named(ctx, path); err != nil {
			return err
		}
	}
	for _, id := range l.targets {
		if !w.served[id] && len(l.bad) == 0 {
			return fmt.Errorf("--target %s conflicts with the input: %s has no code for it", id, strings.Join(paths, ", "))
		}
	}
	return nil
}

func checkPath(path string) error {
	info, err := os.Stat(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", path, failure.Err)
	}
	switch {
	case err != nil || info.IsDir():
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s: not a regular file", path)
	case info.Size() == 0:
		return fmt.Errorf("%s: the file is empty", path)
	}
	return nil
}

// named loads a path from the command line. If that gives nothing, it is bad input, and the others are still loaded.
func (w *walker) named(ctx context.Context, path string) (err error) {
	w.offered, w.submitted, w.unreadable = map[string]bool{}, 0, nil
	if info, _ := os.Stat(path); info != nil && info.IsDir() {
		err = w.folder(ctx, path)
	} else if toolchain.LanguageOf(path) != toolchain.NotSource {
		err = w.source(ctx, path)
	} else {
		err = w.binaries(path)
	}
	switch {
	case errors.Is(err, codeobj.ErrNoGPUCode):
		w.bad = append(w.bad, err)
	case err != nil:
		return err
	case w.submitted > 0:
		w.skipped = append(w.skipped, w.unreadable...)
	default:
		w.bad = append(w.bad, w.whyNothing(path))
	}
	return nil
}

func (w *walker) whyNothing(path string) error {
	const shown = 5
	if len(w.unreadable) == 0 {
		return fmt.Errorf("--target %s conflicts with %s, which is for %s",
			strings.Join(w.targets, ","), path, strings.Join(slices.Sorted(maps.Keys(w.offered)), ", "))
	}
	var reasons []error
	for _, err := range w.unreadable[:min(shown, len(w.unreadable))] {
		reasons = append(reasons, err)
	}
	if more := len(w.unreadable) - shown; more > 0 {
		reasons = append(reasons, fmt.Errorf("%s: %d more members cannot be read", path, more))
	}
	return errors.Join(reasons...)
}

// binaries loads some files. Its error is ErrNoGPUCode if any had none.
func (w *walker) binaries(paths ...string) (empty error) {
	for o, err := range codeobj.SelectAll(paths, w.wants) {
		if errors.Is(err, codeobj.ErrNoGPUCode) {
			empty = err
		} else if unreadable, ok := errors.AsType[*codeobj.ReadError](err); ok {
			w.unreadable = append(w.unreadable, unreadable)
		} else {
			w.submitted++
			if err := w.submit(len(o.File()), func() (*codeobj.Object, error) { return o, nil }); err != nil {
				return err
			}
		}
	}
	return empty
}

// wants notes that an input offers a target, and reports whether it was asked for.
func (w *walker) wants(offered string) bool {
	w.offered[offered] = true
	wanted := len(w.targets) == 0
	for _, id := range w.targets {
		if serves(offered, id) {
			wanted, w.served[id] = true, true
		}
	}
	return wanted
}
