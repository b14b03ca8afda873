// Package capture saves the smallest launches of a running program as launch files, for check.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Suffix ends the name of each launch file.
const Suffix = ".launch.toml"

// asideSuffix is for one that cannot be checked as it is.
const asideSuffix = ".needs-host.toml"

// maxFolderBytes bounds all that one run writes.
const maxFolderBytes = 1 << 30

// Recorder is told what a program's GPUs do. It is safe for concurrent use, and a nil one records nothing.
type Recorder struct {
	folder, kernel string

	mutex   sync.Mutex
	clock   int
	open    []*group
	saved   map[string]savedLaunch // by the file's name
	skipped map[string]string      // why, by the same names
	codes   map[*codeobj.Object]string
	bytes   int
	err     error
}

type savedLaunch struct {
	waves, bytes int
	mayNeedHost  bool
}

// New prepares a folder, which must be new or empty. With a kernel, it keeps only launches of those whose names contain it.
func New(folder, kernel string) (*Recorder, error) {
	entries, err := os.ReadDir(folder)
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty: name a new folder, or remove that one", folder)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(folder, 0o777)
	}
	return &Recorder{folder: folder, kernel: kernel, saved: map[string]savedLaunch{}, skipped: map[string]string{}, codes: map[*codeobj.Object]string{}}, err
}

// Start copies the memory that a dispatch can reach, before it runs. A stream is any comparable value.
func (r *Recorder) Start(d *plan.Dispatch, stream any, space *memory.Map) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	reached := reach(d, space)
	joined := newGroup()
	r.open = slices.DeleteFunc(r.open, func(g *group) bool {
		shares := slices.ContainsFunc(reached, g.shares)
		if shares {
			joined.absorb(g)
		}
		return shares
	})
	r.clock++
	joined.start(&step{dispatch: d, stream: stream, began: r.clock, calledHost: watchServices(d, space)}, reached)
	r.open = append(r.open, joined)
}

// End saves a dispatch, and those that ran with it, once they have all ended.
func (r *Recorder) End(d *plan.Dispatch) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.clock++
	r.open = slices.DeleteFunc(r.open, func(g *group) bool {
		if g.end(d, r.clock); len(g.running) == 0 {
			r.consider(g)
		}
		return len(g.running) == 0
	})
}

// Wrote is told of a copy or a fill that has landed.
func (r *Recorder) Wrote(addr, size uint64, stream any, space *memory.Map) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a := space.Find(addr)
	for _, g := range r.open {
		if a != nil && a.Holds(addr, size) && g.copies[a] != nil {
			r.clock++
			g.write(&step{stream: stream, began: r.clock, ended: r.clock}, a, addr, size)
		}
	}
}

// Close saves the launches that never ended. It returns how many files there are, and what the user should know of them.
func (r *Recorder) Close(ctx context.Context) (files int, warnings []string, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, g := range r.open {
		r.consider(g)
	}
	r.open = nil
	for _, name := range slices.Sorted(maps.Keys(r.skipped)) {
		if _, isSaved := r.saved[name]; !isSaved {
			warnings = append(warnings, name+" was not captured: "+r.skipped[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.saved)) {
		path, stuck := filepath.Join(r.folder, name), false
		if r.saved[name].mayNeedHost && r.err == nil {
			stuck, r.err = neverEnds(ctx, path+Suffix)
		}
		if !stuck {
			files++
			continue
		}
		r.err = os.Rename(path+Suffix, path+asideSuffix)
		warnings = append(warnings, path+asideSuffix+" waits for a host thread, so it is set aside: add that thread's await and write steps, and check it by name")
	}
	if len(r.saved)+len(r.skipped) == 0 && r.kernel != "" {
		warnings = append(warnings, fmt.Sprintf("nothing was captured: no kernel that ran has %q in its name", r.kernel))
	}
	return files, warnings, r.err
}

// consider saves a group if it is the smallest of its kind so far.
func (r *Recorder) consider(g *group) {
	if r.err != nil || !slices.ContainsFunc(g.kernels, func(k *codeobj.Kernel) bool { return k.Matches(r.kernel) || strings.Contains(k.Name(), r.kernel) }) {
		return
	}
	name := g.name()
	best, replaces := r.saved[name]
	if replaces && cmp.Or(g.waves-best.waves, g.bytes-best.bytes) >= 0 {
		return
	}
	if r.bytes-best.bytes+g.bytes > maxFolderBytes {
		g.giveUp(fmt.Sprintf("the folder would hold more than %d GiB; --kernel narrows the capture", maxFolderBytes>>30))
	}
	if g.problem != "" {
		r.skipped[name] = g.problem
		return
	}
	r.bytes += g.bytes - best.bytes
	r.saved[name], r.err = savedLaunch{g.waves, g.bytes, g.mayNeedHost()}, r.write(name, g)
}
