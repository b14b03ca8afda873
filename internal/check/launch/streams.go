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
	var implied []step
	if !slices.ContainsFunc(p.steps, func(s step) bool { return s.verb == "launch" }) {
		for device := range p.devices {
			implied = append(implied, step{verb: "launch", device: device, assignment: assignment{at: p.at}})
		}
	}
	for _, s := range append(implied, p.steps...) {
		if err := p.addOperations(s); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) addOperations(s step) error {
	if s.verb == "launch" {
		d, err := p.dispatch(s)
		p.enqueue(cmp.Or(s.stream, fmt.Sprint("gpu", s.device)), plan.Operation{Dispatch: d, Location: s.at})
		if s.kernel == "" {
			return p.blame(s.at, "", err)
		}
		return p.blame(s.at, "launch "+s.kernel, err)
	}
	operations, err := p.transfers(s)
	for _, o := range operations {
		o.Actor, o.Location = performers[s.verb].actor, s.at
		p.enqueue(cmp.Or(s.stream, performers[s.verb].stream), o)
	}
	return p.blame(s.at, s.verb+" "+s.place.String(), err)
}

func (p *planner) enqueue(stream string, o plan.Operation) {
	i := slices.IndexFunc(p.plan.Streams, func(s plan.Stream) bool { return s.Name == stream })
	if i < 0 {
		i, p.plan.Streams = len(p.plan.Streams), append(p.plan.Streams, plan.Stream{Name: stream})
	}
	p.plan.Streams[i].Operations = append(p.plan.Streams[i].Operations, o)
}

// transfers returns the operations of a step that the host or a copy engine performs.
func (p *planner) transfers(s step) ([]plan.Operation, error) {
	r, err := p.resolve(s.place, 0)
	switch {
	case err != nil:
		return nil, err
	case r.readOnly:
		return nil, errors.New("expected memory that can change while a kernel runs, found a constant")
	case s.verb == "copy":
		put, err := p.put(r, s.value)
		return []plan.Operation{{Copy: put}}, err
	}
	writes, err := p.writes(r, s.value)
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

func (p *planner) put(to region, source value) (*plan.Copy, error) {
	at, isPlace := source.(place)
	if !isPlace {
		return nil, fmt.Errorf("expected a buffer or a variable to copy from, found %s", source)
	}
	from, err := p.resolve(at, 0)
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

func (p *planner) dispatch(s step) (*plan.Dispatch, error) {
	if err := p.checkDevice(s.device); err != nil {
		return nil, fmt.Errorf("device: %w", err)
	}
	shape := s.shape.over(p.defaults)
	if shape.grid == nil || shape.block == nil {
		return nil, errors.New("expected both grid and block, as in grid=2 block=64")
	}
	d := &plan.Dispatch{
		Kernel: p.kernel, Device: s.device, Base: imageBase(s.device),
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
	if p.dispatches, p.waves = p.dispatches+1, p.waves+d.Waves(); p.waves > maxWaves {
		return fmt.Errorf("grid: the launch is too large: expected at most %d waves, found %d", maxWaves, p.waves)
	}
	for _, a := range append(barrier, segments...) {
		if err := cmp.Or(p.reserve(len(a.Bytes)), p.space.Add(a)); err != nil {
			return err
		}
	}
	return nil
}
