package launch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// Flags holds the command line's launch flags as they were typed. An empty one was not given.
type Flags struct {
	Kernel, Grid, Block, Resident, LDS, Args, Devices string
	File                                              string // --launch
}

// Finder finds the launches of code objects. It is safe for concurrent use.
type Finder struct {
	overrides Spec
	inFile    []*Spec // the file in hand
	inFiles   []*Spec

	mutex   sync.Mutex
	matched map[*Spec]bool // of those in the file
	found   int
	seen    []*codeobj.Function // a few kernels, for messages
	named   bool                // whether --kernel named any kernel
}

// NewFinder checks the flags and reads the launch file, if they name one.
func NewFinder(flags Flags) (*Finder, error) {
	f := &Finder{matched: map[*Spec]bool{}}
	for _, o := range []option{
		{"kernel", flags.Kernel}, {"grid", flags.Grid}, {"block", flags.Block}, {"resident", flags.Resident},
		{"lds", flags.LDS}, {"args", flags.Args}, {"devices", flags.Devices},
	} {
		if o.text == "" {
			continue
		}
		if err := f.overrides.setters().apply([]option{o}); err != nil {
			return nil, fmt.Errorf("--%w", err)
		}
	}
	var err error
	if flags.File != "" {
		_, err = f.UseFile(flags.File)
	}
	return f, err
}

// UseFile takes launches from a file from now on, and returns the code that the file names, if any.
// It must not be called beside Find.
func (f *Finder) UseFile(path string) (code string, err error) {
	f.inFile, code, err = readFile(path)
	f.inFiles = append(f.inFiles, f.inFile...)
	return code, err
}

// Find returns the launches of an object, which may be none. The text is that of toolchain.Text, or nil for a binary.
func (f *Finder) Find(o *codeobj.Object, text []byte) ([]*Spec, error) {
	specs, err := f.described(o, text)
	if err != nil {
		return nil, err
	}
	triton, err := tritonKernelOf(o)
	if err != nil {
		return nil, err
	}
	candidates := o.Kernels
	if wanted := f.overrides.wanted; wanted != "" {
		name, variant, _ := strings.Cut(wanted, "/")
		candidates = kernelsNamed(o.Kernels, name)
		specs = slices.DeleteFunc(specs, func(s *Spec) bool {
			return !slices.Contains(candidates, s.kernel) || variant != "" && variant != s.variant
		})
	}
	if len(specs) == 0 && f.launchesByFlags(tritonShape(triton)) && (f.overrides.wanted != "" || len(candidates) == 1) {
		bare := Spec{deviceCount: 1}
		bare.at.File = o.String()
		specs = bare.boundTo(candidates)
	}
	for _, s := range specs {
		s.override(&f.overrides)
		s.triton, s.defaults = triton, s.defaults.over(tritonShape(triton))
	}
	f.record(o, len(candidates) > 0, len(specs))
	return specs, nil
}

func (f *Finder) launchesByFlags(known shape) bool {
	given := f.overrides.defaults.over(known)
	return given.grid != nil && given.block != nil && !strings.Contains(f.overrides.wanted, "/")
}

func (f *Finder) described(o *codeobj.Object, text []byte) (specs []*Spec, err error) {
	if f.inFile == nil {
		return fromComments(o, string(text))
	}
	for _, s := range f.inFile {
		kernels := kernelsNamed(o.Kernels, s.wanted)
		specs = append(specs, s.boundTo(kernels)...)
		f.mutex.Lock()
		f.matched[s] = f.matched[s] || len(kernels) > 0
		f.mutex.Unlock()
	}
	return specs, nil
}

func (s *Spec) override(flags *Spec) {
	s.deviceCount = cmp.Or(flags.deviceCount, s.deviceCount)
	s.defaults = flags.defaults.over(s.defaults)
	s.steps = slices.Clone(s.steps)
	for i, st := range s.steps {
		if st.verb == "launch" {
			s.steps[i].shape = flags.defaults.over(st.shape)
		}
	}
}

func (f *Finder) record(o *codeobj.Object, named bool, found int) {
	const enough = 1000
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.found, f.named = f.found+found, f.named || named
	for _, k := range o.Kernels[:min(len(o.Kernels), enough-len(f.seen))] {
		f.seen = append(f.seen, &codeobj.Function{Symbol: k.Symbol}) // not k, which would keep its object in memory
	}
}

// Unmatched reports, once every object has been seen, what the user asked for and no object had.
func (f *Finder) Unmatched() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, s := range f.inFiles {
		if !f.matched[s] {
			return errorAt(s.at, fmt.Errorf("kernel: %w", noSuchKernel(s.wanted, f.known())))
		}
	}
	switch wanted := f.overrides.wanted; {
	case f.found > 0:
		return nil
	case len(f.seen) == 0:
		return errors.New("no kernel to check: the input defines none")
	case !f.named:
		return fmt.Errorf("--kernel: %w", noSuchKernel(wanted, f.known()))
	case wanted != "":
		return fmt.Errorf("no kernel to check: %s has no launch: give --grid and --block, or a launch comment", wanted)
	}
	return fmt.Errorf("no kernel to check: write a launch comment such as \"// wavecheck: grid=2 block=64\" above one, "+
		"or give --kernel, --grid and --block (known: %s)", listed(f.known()))
}

func (f *Finder) known() []string {
	names := make([]string, len(f.seen))
	for i, k := range f.seen {
		names[i] = k.ShortName()
	}
	slices.Sort(names)
	return slices.Compact(names)
}
