package capture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// writer words one group as a launch file, with a folder of the same name for contents.
type writer struct {
	*group
	name    string
	space   memory.Map
	buffers map[*memory.Allocation]*buffer
	files   map[string][]byte // by their paths from the launch file
	text    strings.Builder
}

func (r *Recorder) write(name string, g *group) error {
	code, err := r.writeCode(g.kernels[0].Object)
	w := &writer{group: g, name: name, buffers: map[*memory.Allocation]*buffer{}, files: map[string][]byte{}}
	for _, a := range g.copies {
		err = errors.Join(err, w.space.Add(a))
	}
	w.describe(code)
	contents := filepath.Join(r.folder, name)
	if err = cmp.Or(err, os.RemoveAll(contents)); err == nil && len(w.files) > 0 {
		err = os.Mkdir(contents, 0o777)
	}
	for path, data := range w.files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(r.folder, path), data, 0o666))
	}
	return cmp.Or(err, os.WriteFile(contents+Suffix, []byte(w.text.String()), 0o666))
}

func (r *Recorder) writeCode(o *codeobj.Object) (string, error) {
	if name, written := r.codes[o]; written {
		return name, nil
	}
	name := fmt.Sprintf("%.40s-%.8s.hsaco", notInName.ReplaceAllString(filepath.Base(o.Input), "_"), o.Digest())
	r.codes[o], r.bytes = name, r.bytes+len(o.File())
	return name, os.WriteFile(filepath.Join(r.folder, name), o.File(), 0o666)
}

func (w *writer) line(format string, arguments ...any) {
	fmt.Fprintf(&w.text, format+"\n", arguments...)
}

func (w *writer) store(name string, data []byte) string {
	path := w.name + "/" + name + ".bin"
	w.files[path] = data
	return path
}

func (w *writer) describe(code string) {
	w.nameBuffers()
	first, devices := w.steps[0].dispatch, 1
	for _, a := range w.copies {
		devices = max(devices, a.Home+1)
	}
	bases := map[int]uint64{}
	for _, s := range w.steps {
		if d := s.dispatch; d != nil {
			bases[d.Device], devices = d.Base, max(devices, d.Device+1)
		}
	}
	w.line("# Captured by wavecheck run, for wavecheck check.\nversion = 1\ncode = %q\n\n[[check]]", code)
	w.line("kernel = %q\ncase = %q\ndevices = %d", first.Kernel.Symbol, w.variant(), devices)
	events := 0
	if len(w.steps) == 1 && devices == 1 {
		w.line("%s", strings.Join(w.shape(first), "\n"))
	} else {
		w.line("%s", strings.Join(w.shape(first)[:2], "\n")) // for reports; each step has its own
		events = w.describeSteps()
	}
	w.line("images = [")
	for _, device := range slices.Sorted(maps.Keys(bases)) {
		w.describeImage(first.Kernel.Object, device, bases[device])
	}
	w.line("]\n\n[check.buffers]")
	for _, a := range w.group.buffers() {
		w.describeBuffer(w.buffers[a])
	}
	if events > 0 {
		w.line(`%s = { type = "u64[%d]", kind = "host" }`, eventsBuffer, events*eventStride)
	}
}

func (w *writer) shape(d *plan.Dispatch) []string {
	settings := []string{fmt.Sprintf(`grid = "%s"`, d.Grid), fmt.Sprintf(`block = "%s"`, d.Block)}
	if d.Resident > 0 && d.Resident < d.Grid.Count() {
		settings = append(settings, fmt.Sprint("resident = ", d.Resident))
	}
	if dynamic := d.LDSBytes - int(d.Kernel.LDSSize); dynamic > 0 {
		settings = append(settings, fmt.Sprint("lds = ", dynamic))
	}
	var arguments []string
	for _, p := range parameters(d) {
		arguments = append(arguments, fmt.Sprintf("%q", w.argument(p.Type, d.Arguments[p.Offset:][:p.Type.Size])))
	}
	return append(settings, "args = ["+strings.Join(arguments, ", ")+"]")
}

func (w *writer) describeImage(o *codeobj.Object, device int, base uint64) {
	var fresh memory.Map
	data, contents := launch.ImageData(&w.space, o, base), ""
	if launch.MapImage(&fresh, o, base, device, "") != nil || !bytes.Equal(data, launch.ImageData(&fresh, o, base)) {
		contents = fmt.Sprintf(", data = %q", w.store(fmt.Sprint("variables-", device), data))
	}
	w.line("  { device = %d, address = %#x%s },", device, base, contents)
}

// A step that began after one of another stream had ended awaits a word that the other stream then writes.
// So check tries no order that the program may have ruled out.
const (
	eventsBuffer = "captured_order"
	eventStride  = memory.BlockBytes / 8
)

func (w *writer) describeSteps() (events int) {
	streams, awaited, event := map[any]string{}, map[*step][]*step{}, map[*step]int{}
	for i, s := range w.steps {
		streams[s.stream] = cmp.Or(streams[s.stream], fmt.Sprint("stream", len(streams)))
		for _, earlier := range w.awaitedBy(i) {
			if _, known := event[earlier]; !known {
				event[earlier] = len(event)
			}
			awaited[s] = append(awaited[s], earlier)
		}
	}
	w.line("steps = [")
	for i, s := range w.steps {
		order := func(verb string, after *step) {
			w.line(`  { %s = "%s[%d]", value = 1, stream = %q },`, verb, eventsBuffer, event[after]*eventStride, streams[s.stream])
		}
		for _, earlier := range awaited[s] {
			order("await", earlier)
		}
		if d := s.dispatch; d != nil {
			w.line("  { launch = %q, device = %d, stream = %q, %s },", d.Kernel.Symbol, d.Device, streams[s.stream], strings.Join(w.shape(d), ", "))
		} else {
			w.line("  { %s, stream = %q },", w.copied(s.write, fmt.Sprint("copy-", i)), streams[s.stream])
		}
		if _, isAwaited := event[s]; isAwaited {
			order("write", s)
		}
	}
	w.line("]")
	return len(event)
}

// awaitedBy returns the steps of other streams that had ended when one began, but for those that a later one implies.
func (w *writer) awaitedBy(i int) (steps []*step) {
	s, newest := w.steps[i], 0
	for _, earlier := range slices.Backward(w.steps[:i]) {
		if earlier.ended == 0 || earlier.ended > s.began {
			continue
		}
		if earlier.stream != s.stream && earlier.ended > newest {
			steps = append(steps, earlier)
		}
		newest = max(newest, earlier.began)
	}
	return steps
}
