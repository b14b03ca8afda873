package api

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// fatBinary is code for several targets.
type fatBinary struct {
	name   string
	read   codeReader
	origin codeOrigin
}

type codeReader func(name string, keep codeobj.Filter) iter.Seq2[*codeobj.Object, error]

func bundleIn(bytes io.ReaderAt) codeReader {
	return func(name string, keep codeobj.Filter) iter.Seq2[*codeobj.Object, error] {
		return codeobj.ReadFirst(name, bytes, keep)
	}
}

func (p *Runtime) memoryFrom(at pointer) *io.SectionReader {
	return io.NewSectionReader(p.Own, int64(at), 1<<40)
}

// inProgram returns the fat binary at an address. It is read as late and as little as possible: a library has gigabytes.
func (p *Runtime) inProgram(at pointer) fatBinary {
	code := fatBinary{name: p.Program.Name, read: bundleIn(p.memoryFrom(at))}
	for _, m := range p.mappings() {
		if m.holds(at) && m.path != "" {
			code.name, code.origin = m.path, m.originOf(at)
		}
	}
	return code
}

// registered returns the fat binary of a wrapper that compiled code has registered.
func (p *Runtime) registered(wrapperAt pointer) (fatBinary, error) {
	var wrapper abi.FatBinary
	if p.Read(wrapperAt, bytesOf(&wrapper)) != nil || wrapper.Magic != abi.FatBinaryMagic && wrapper.Magic != abi.KpackMagic {
		return fatBinary{}, verdict.UnsupportedError("device code that is kept outside " + p.inProgram(wrapperAt).name)
	}
	code := p.inProgram(wrapper.Bundle)
	if wrapper.Magic == abi.FatBinaryMagic {
		return code, nil
	}
	link, err := codeobj.ReadKpackLink(p.memoryFrom(wrapper.Bundle))
	code.read = func(path string, keep codeobj.Filter) iter.Seq2[*codeobj.Object, error] {
		return link.Unit(path, wrapper.Unit, keep)
	}
	code.origin = codeOrigin{} // all its units share one link
	return code, err
}

func (f fatBinary) targetIDs() (ids []string, err error) {
	for _, failure := range f.read(f.name, func(id string) bool {
		ids = append(ids, id)
		return false
	}) {
		err = errors.Join(err, failure)
	}
	return ids, err
}

// load reads the build that suits a GPU best.
func (f fatBinary) load(g *gpu) (*codeobj.Object, error) {
	ids, err := f.targetIDs()
	if len(ids) == 0 && err != nil {
		return nil, err
	}
	if best, ok := bestBuild(ids, g.id); ok {
		for object, err := range f.read(f.name, func(id string) bool { return id == best }) {
			return object, err
		}
	}
	return nil, fmt.Errorf("%s has no code for %s; it was built for %s", f.name, g.id, cmp.Or(strings.Join(ids, ", "), "no GPU"))
}

// bestBuild picks a build that runs on a GPU and contradicts none of the wanted features. It prefers one for that very GPU
// to a generic one. XNACK is off unless it is asked for.
func bestBuild(ids []string, wanted string) (string, bool) {
	_, features, _ := strings.Cut(wanted, ":")
	opposite := strings.NewReplacer("+", "-", "-", "+")
	fitting := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		built, err := target.Lookup(id)
		return err != nil || !built.RunsOn(target.Must(wanted)) || slices.ContainsFunc(strings.Split(id, ":")[1:], func(feature string) bool {
			return strings.Contains(features, opposite.Replace(feature))
		})
	})
	if len(fitting) == 0 {
		return "", false
	}
	drawbacks := func(id string) int32 {
		return 2*flag(strings.Contains(id, "xnack+")) + flag(target.Must(id).IsGeneric())
	}
	return slices.MinFunc(fitting, func(a, b string) int { return cmp.Compare(drawbacks(a), drawbacks(b)) }), true
}

// preferredTargets starts with the GPU whose caches hide the most.
var preferredTargets = slices.Concat([]*target.Target{target.Must(verdict.PreferredTarget)}, target.Defaults(), target.All())

// gpu returns the simulated GPU. Unless the user named it, it is one that most of the registered code was built for.
func (p *Runtime) gpu() *gpu {
	all := p.GPUs()
	if all.Target == "" {
		all.Target = p.commonestTarget().Name
	}
	if named := target.Must(all.Target); named.IsGeneric() {
		all.Target = strings.Replace(all.Target, named.Name, named.GPUs()[0].Name, 1)
	}
	return &gpu{Target: target.Must(all.Target), id: all.Target, units: all.ComputeUnits}
}

func (p *Runtime) commonestTarget() *target.Target {
	builds := map[*target.Target]int{}
	for _, m := range p.modules {
		code, err := m.open()
		if err != nil {
			continue // reported if the module is used
		}
		ids, _ := code.targetIDs()
		for _, t := range target.All() {
			_, fits := bestBuild(ids, t.Name)
			builds[t] += int(flag(fits))
		}
	}
	return slices.MaxFunc(preferredTargets, func(a, b *target.Target) int { return cmp.Compare(builds[a], builds[b]) })
}
