package launch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// performers gives the default stream and the actor of each step that is not a launch.
var performers = map[string]struct{ stream, actor string }{
	"write":  {"host", "host"},
	"await":  {"host", "host"},
	"copy":   {"copy", "copy engine"},
	"signal": {"copy", "copy engine"},
}

func (p *planner) addSteps() error {
	steps := p.steps
	if !slices.ContainsFunc(steps, func(s step) bool { return s.verb == "launch" }) {
		steps = append([]step{{verb: "launch", device: eachDevice, assignment: assignment{at: p.at}}}, steps...)
	}
	for _, s := range steps {
		add := p.addTransfers
		if s.verb == "launch" {
			add = p.addLaunches
		}
		if err := add(s); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) addLaunches(s step) error {
	for _, device := range p.every(s.device) {
		stream := cmp.Or(s.stream, fmt.Sprint("gpu", device))
		if s.stream != "" && s.device == eachDevice {
			stream = copyName(stream, device)
		}
		d, err := p.dispatch(s, device)
		if err != nil && s.kernel != "" {
			err = fmt.Errorf("launch %s: %w", s.kernel, err)
		}
		if err != nil {
			return p.blame(s.at, "", err)
		}
		p.enqueue(stream, plan.Operation{Dispatch: d, Location: s.at})
	}
	return nil
}

func (p *planner) addTransfers(s step) error {
	return p.blame(s.at, s.verb+" "+s.place.String(), p.forEach(s.place, func(r region, e *encoder) error {
		operations, err := p.transfers(s, r, e)
		for _, o := range operations {
			o.Actor, o.Location = performers[s.verb].actor, s.at
			p.enqueue(cmp.Or(s.stream, performers[s.verb].stream), o)
		}
		return err
	}))
}

func (p *planner) enqueue(stream string, o plan.Operation) {
	i := slices.IndexFunc(p.plan.Streams, func(s plan.Stream) bool { return s.Name == stream })
	if i < 0 {
		i, p.plan.Streams = len(p.plan.Streams), append(p.plan.Streams, plan.Stream{Name: stream})
	}
	p.plan.Streams[i].Operations = append(p.plan.Streams[i].Operations, o)
}

// transfers returns the operations of a step that the host or a copy engine performs.
func (p *planner) transfers(s step, r region, e *encoder) ([]plan.Operation, error) {
	switch {
	case r.readOnly:
		return nil, errors.New("expected memory that can change while a kernel runs, found a constant")
	case s.verb == "copy":
		put, err := p.put(r, s.value, e.device)
		return []plan.Operation{{Copy: put}}, err
	}
	writes, err := p.writes(r, e, s.value)
	switch {
	case err != nil:
		return nil, err
	case s.verb == "await" && (len(writes) > 1 || !isScalarSize(uint64(len(writes[0].Bytes)))):
		return nil, fmt.Errorf("expected one scalar, found %s", r.Name)
	case s.verb == "await":
		return []plan.Operation{{Await: &writes[0]}}, nil
	}
	operations := make([]plan.Operation, len(writes))
	for i := range writes {
		operations[i].Write = &writes[i]
	}
	return operations, nil
}

func (p *planner) put(to region, source value, device int) (*plan.Copy, error) {
	at, isPlace := source.(place)
	if !isPlace {
		return nil, fmt.Errorf("expected a buffer or a variable to copy from, found %s", source)
	}
	from, err := p.resolve(at, device)
	switch {
	case err != nil:
		return nil, err
	case from.Size != to.Size:
		return nil, fmt.Errorf("expected a source of %d bytes, but %s has %d", to.Size, at, from.Size)
	case from.addr < to.addr+to.Size && to.addr < from.addr+from.Size:
		return nil, fmt.Errorf("%s overlaps the destination", at)
	}
	return &plan.Copy{To: to.addr, From: from.addr, Size: int(to.Size)}, nil
}

func (p *planner) dispatch(s step, device int) (*plan.Dispatch, error) {
	if err := p.checkDevice(device); err != nil {
		return nil, fmt.Errorf("device: %w", err)
	}
	shape := s.shape.over(p.defaults)
	if err := p.checkTriton(shape); err != nil {
		return nil, err
	}
	if shape.grid == nil || shape.block == nil {
		return nil, errors.New("expected both grid and block, as in grid=2 block=64")
	}
	d := &plan.Dispatch{
		Kernel: p.kernel, Device: device, Base: p.bases[device],
		Grid: *shape.grid, Block: *shape.block, Resident: *cmp.Or(shape.resident, new(int)),
	}
	var err error
	if s.kernel != "" {
		if d.Kernel, err = onlyKernel(p.object, s.kernel); err != nil {
			return nil, err
		}
	}
	if d.Arguments, err = p.arguments(d, *cmp.Or(shape.args, &list{})); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	return d, p.mapDispatch(d, *cmp.Or(shape.lds, new(int)))
}

func (p *planner) mapDispatch(d *plan.Dispatch, dynamicLDS int) error {
	metadata, err := d.Kernel.Metadata()
	if err != nil {
		return err
	}
	at := firstDispatch + uint64(p.dispatches)<<32
	var barrier []*memory.Allocation
	if slices.ContainsFunc(metadata.Arguments, func(a codeobj.Argument) bool { return a.Kind == plan.GridBarrierArgument }) {
		d.Services = map[string]uint64{plan.GridBarrierArgument: at}
		barrier = append(barrier, d.GridBarrier(at, nil))
	}
	segments, err := d.Complete(at+plan.PageBytes, dynamicLDS)
	if err != nil {
		return err
	}
	if d.Kernel.TgSplit() && d.LDSBytes > 0 {
		return fmt.Errorf("lds: expected none, since tgsplit gives a workgroup no LDS, found %d bytes", d.LDSBytes)
	}
	if p.dispatches, p.waves = p.dispatches+1, p.waves+d.Waves(); p.waves > MaxWaves {
		return fmt.Errorf("grid: the launch is too large: expected at most %d waves, found %d", MaxWaves, p.waves)
	}
	for _, a := range append(barrier, segments...) {
		if err := cmp.Or(p.reserve(len(a.Bytes)), p.space.Add(a)); err != nil {
			return err
		}
	}
	return nil
}
