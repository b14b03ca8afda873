package launch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// planner builds the plan of one spec.
type planner struct {
	*Spec
	namespace
	plan                            *plan.Plan
	bytes, waves, dispatches, slots int // so far
}

// Plan lays out the launch in new memory. An error means that the launch does not fit the code.
func (s *Spec) Plan() (*plan.Plan, error) {
	result := &plan.Plan{Object: s.kernel.Object, Devices: s.deviceCount, Memory: &memory.Map{}}
	p := planner{Spec: s, plan: result, namespace: namespace{
		object: result.Object, devices: result.Devices, space: result.Memory,
		buffers: map[string]region{}, settings: s.sizes(), folder: filepath.Dir(s.at.File),
	}}
	for _, stage := range []func() error{p.mapImages, p.mapManaged, p.mapBuffers, p.initialise, p.addSteps, p.addOutputs, p.addExpectations} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// blame says which line, launch and field an error is about.
func (p *planner) blame(at finding.Location, field string, err error) error {
	if err == nil {
		return nil
	}
	if field != "" {
		err = fmt.Errorf("%s: %w", field, err)
	}
	return errorAt(at, fmt.Errorf("%s: %w", p.Name(), err))
}

func (p *planner) reserve(bytes int) error {
	if p.bytes += bytes; p.bytes > MaxMemoryBytes {
		return fmt.Errorf("the launch needs more than %d MiB of memory, which is the limit", MaxMemoryBytes>>20)
	}
	return nil
}

func (p *planner) mapImages() (err error) {
	for _, s := range p.object.Sections {
		if err == nil && !s.Executable {
			err = p.reserve(product(int(s.Size), p.devices))
		}
	}
	for device := 0; err == nil && device < p.devices; device++ {
		err = p.mapImage(device)
	}
	for _, i := range p.images {
		err = cmp.Or(err, p.checkDevice(i.device))
	}
	return p.blame(p.at, "", err)
}

func (p *planner) mapBuffers() error {
	for _, b := range p.declared {
		if err := p.mapBuffer(b); err != nil {
			return p.blame(b.at, "buffer "+b.name, err)
		}
	}
	return nil
}

func (p *planner) mapBuffer(b buffer) error {
	if err := p.checkDevice(b.home); err != nil {
		return fmt.Errorf("home: %w", err)
	}
	t, err := typeNamed(p.object, b.typeName)
	if err != nil {
		return err
	}
	count, err := p.multiply(b.count)
	if err != nil {
		return err
	}
	if b.count != nil {
		t = arrayOf(t, uint64(count))
	}
	for _, each := range p.copiesOf(b) {
		if _, err := p.allocate(each, t); err != nil {
			return err
		}
	}
	return nil
}

// copiesOf returns the buffers that one statement declares.
func (p *planner) copiesOf(b buffer) (all []buffer) {
	if b.home != eachDevice {
		return []buffer{b}
	}
	for device := range p.devices {
		each := b
		each.name, each.home = copyName(b.name, device), device
		all = append(all, each)
	}
	return all
}

func (p *planner) allocate(b buffer, t *codeobj.Type) (region, error) {
	if err := p.reserve(product(int(t.Size))); err != nil {
		return region{}, err
	}
	if len(p.buffers) == maxBuffers {
		return region{}, fmt.Errorf("more than %d buffers on all GPUs", maxBuffers)
	}
	addr := b.address
	if addr == 0 {
		addr = p.freeAddress()
	}
	a := &memory.Allocation{Name: b.name, Base: addr, Bytes: make([]byte, t.Size), Home: b.home, Kind: b.kind}
	nameElements(a, func() *codeobj.Type { return t })
	p.buffers[b.name] = region{Type: t, addr: addr, bytes: a.Bytes}
	return p.buffers[b.name], p.space.Add(a)
}

// freeAddress keeps clear of the buffers that have addresses of their own.
func (p *planner) freeAddress() uint64 {
	for {
		addr := firstBuffer + uint64(p.slots)*spacing
		if p.slots++; !slices.ContainsFunc(p.declared, func(b buffer) bool { return b.address-addr < spacing }) {
			return addr
		}
	}
}

// sizes holds the settings that a product may name.
func (s *Spec) sizes() map[string]int {
	named := map[string]int{"devices": s.deviceCount}
	for name, e := range map[string]*plan.Extent{"grid": s.defaults.grid, "block": s.defaults.block} {
		if e != nil {
			named[name] = e.Count()
		}
	}
	return named
}

// initialise runs once all buffers are mapped, since their contents may point to each other.
func (p *planner) initialise() error {
	for _, b := range p.declared {
		for _, each := range p.copiesOf(b) {
			if b.contents == nil {
				continue
			}
			e := encoder{names: &p.namespace, device: each.home, hasDevice: b.home == eachDevice}
			if err := e.encode(p.buffers[each.name], b.contents); err != nil {
				return p.blame(b.at, "buffer "+b.name, err)
			}
		}
	}
	for _, a := range p.initial {
		if err := p.forEach(a.place, func(r region, e *encoder) error { return e.encode(r, a.value) }); err != nil {
			return p.blame(a.at, "set "+a.place.String(), err)
		}
	}
	return nil
}

// writes returns the bytes that an assignment gives a value, and leaves the initial contents alone.
func (p *planner) writes(r region, e *encoder, v value) ([]plan.Write, error) {
	if err := p.reserve(len(r.bytes)); err != nil {
		return nil, err
	}
	r.bytes = make([]byte, len(r.bytes))
	e.wholeBytes = true
	if err := e.encode(r, v); err != nil {
		return nil, err
	}
	if len(e.written) == 0 {
		return nil, fmt.Errorf("expected at least one value")
	}
	return e.written, nil
}

func (p *planner) addExpectations() error {
	for _, a := range p.expected {
		err := p.forEach(a.place, func(r region, e *encoder) error {
			writes, err := p.writes(r, e, a.value)
			for _, w := range writes {
				p.plan.Expected = append(p.plan.Expected, plan.Expectation{Addr: w.Addr, Bytes: w.Bytes, Location: a.at})
			}
			return err
		})
		if err != nil {
			return p.blame(a.at, "expect "+a.place.String(), err)
		}
	}
	return nil
}

func (p *planner) addOutputs() error {
	if p.outputs == nil {
		for _, a := range p.space.All() {
			if !a.ReadOnly {
				p.plan.Outputs = append(p.plan.Outputs, plan.Range{Name: a.Name, Addr: a.Base, Size: len(a.Bytes)})
			}
		}
		return nil
	}
	for _, output := range p.outputs {
		err := p.forEach(output, func(r region, e *encoder) error {
			if e.hasDevice {
				output.device = e.device
			}
			p.plan.Outputs = append(p.plan.Outputs, plan.Range{Name: output.String(), Addr: r.addr, Size: len(r.bytes)})
			return nil
		})
		if err != nil {
			return p.blame(p.at, "outputs", err)
		}
	}
	return nil
}
