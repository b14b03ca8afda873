package launch

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

func kernelsNamed(kernels []*codeobj.Kernel, name string) []*codeobj.Kernel {
	return slices.DeleteFunc(slices.Clone(kernels), func(k *codeobj.Kernel) bool { return !isNamed(k, name) })
}

func isNamed(k *codeobj.Kernel, name string) bool {
	return k.Matches(name) || strings.Contains(name, "<") && strings.HasSuffix("::"+plainSpelling(k.ShortName()), "::"+plainSpelling(name))
}

// spellingNoise is what a demangler writes in template arguments and programmers leave out: 64u, unsigned int.
var spellingNoise = regexp.MustCompile(`\b(\d+)[uUlL]+\b|\b(unsigned) int\b|\s`)

func plainSpelling(name string) string { return spellingNoise.ReplaceAllString(name, "$1$2") }

func kernelNames(kernels []*codeobj.Kernel) []string {
	names := make([]string, len(kernels))
	for i, k := range kernels {
		names[i] = k.ShortName()
	}
	return names
}

func onlyKernel(o *codeobj.Object, name string) (*codeobj.Kernel, error) {
	switch found := kernelsNamed(o.Kernels, name); len(found) {
	case 0:
		return nil, noSuchKernel(name, kernelNames(o.Kernels))
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("%s names several kernels: expected one of %s", name, listed(kernelNames(found)))
	}
}

func noSuchKernel(name string, known []string) error {
	return fmt.Errorf("no kernel is named %s (known: %s)", name, listed(known))
}

// boundTo returns a copy of the spec for each kernel.
func (s *Spec) boundTo(kernels []*codeobj.Kernel) []*Spec {
	specs := make([]*Spec, len(kernels))
	for i, k := range kernels {
		bound := *s
		bound.kernel = k
		specs[i] = &bound
	}
	return specs
}

// binder ties the comments of one text to the kernels that were compiled from it.
type binder struct {
	object *codeobj.Object
	byLine map[int][]*codeobj.Kernel // empty for IR and assembly, whose debug information is about another file
}

// fromComments returns the launches that a text's comments describe.
func fromComments(o *codeobj.Object, text string) ([]*Spec, error) {
	language := toolchain.LanguageOf(o.Input)
	isSource := language == toolchain.HIP || language == toolchain.CUDA
	comments, err := scanComments(o.Input, text, isSource)
	if err != nil || comments == nil {
		return nil, err
	}
	b := binder{o, map[int][]*codeobj.Kernel{}}
	for i := 0; isSource && i < len(o.Kernels); i++ {
		line := o.Kernels[i].Declaration().Line
		b.byLine[line] = append(b.byLine[line], o.Kernels[i])
	}
	var all []*Spec
	for _, c := range comments {
		specs, err := interpret(c.statements)
		if err != nil {
			return nil, err
		}
		for _, s := range specs {
			kernels, err := b.kernels(c, s.wanted)
			if err != nil {
				return nil, errorAt(s.at, err)
			}
			all = append(all, s.boundTo(kernels)...)
		}
	}
	return all, nil
}

func (b binder) kernels(c *comment, wanted string) ([]*codeobj.Kernel, error) {
	if wanted != "" {
		if named := kernelsNamed(b.object.Kernels, wanted); len(named) > 0 {
			return named, nil
		}
		return nil, fmt.Errorf("kernel: %w", noSuchKernel(wanted, kernelNames(b.object.Kernels)))
	}
	if defined := b.definedBy(c); len(defined) > 0 {
		return defined, nil
	}
	// An explicit instantiation, a prototype and code without debug information have only the name to go by.
	for _, match := range declaredName.FindAllStringSubmatch(c.header, -1) {
		if named := kernelsNamed(b.object.Kernels, strings.TrimSpace(match[1]+match[2])); len(named) > 0 {
			return named, nil
		}
	}
	return nil, fmt.Errorf("no compiled kernel follows this launch comment: move it, instantiate the template, or add kernel=NAME (known: %s)",
		listed(kernelNames(b.object.Kernels)))
}

var declaredName = regexp.MustCompile(`^"?([\w.$]+)"?:(?:[^:]|$)|([\w.$:]+\s*(?:<[^()]*>)?)"?\s*\(`)

func (b binder) definedBy(c *comment) (kernels []*codeobj.Kernel) {
	for _, line := range slices.Compact(c.lines) {
		for _, k := range b.byLine[line] {
			if sameFile(k.Declaration().File, c.file) {
				kernels = append(kernels, k)
			}
		}
	}
	return kernels
}

// sameFile allows for clang, which makes paths in debug information relative where it can.
func sameFile(a, b string) bool {
	a, b = path.Join("/", a), path.Join("/", b)
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}
