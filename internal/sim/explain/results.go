package explain

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

func contents(s *model.State, r plan.Range) []byte {
	held := make([]byte, r.Size)
	s.Read(r.Addr, held)
	return held
}

// The most scalars that an outcome lists: of those that vary, and of those that every run sets alike.
const listedVarying, listedConstant = 256, 32

// Outcomes spells out what some runs have left in the outputs. An output that is one scalar is always listed,
// and a part of a larger one if a run has changed it.
func (n Names) Outcomes(ends []*model.State, outputs []plan.Range) []finding.Outcome {
	outcomes := make([]finding.Outcome, len(ends))
	for i := range outcomes {
		outcomes[i] = finding.Outcome{}
	}
	varying, constant := 0, 0
	for _, r := range outputs {
		a := n.Memory.Find(r.Addr)
		for addr := r.Addr; len(ends) > 0 && addr < r.Addr+uint64(r.Size) && varying < listedVarying; {
			element := a.ElementAt(addr)
			scalar := plan.Range{Addr: a.Base + element.Offset, Size: element.Size}
			addr = max(addr+1, scalar.Addr+uint64(scalar.Size))
			first := contents(ends[0], scalar)
			switch {
			case slices.ContainsFunc(ends, func(s *model.State) bool { return !bytes.Equal(contents(s, scalar), first) }):
				varying++
			case r.Size <= scalar.Size && a.Element != nil: // not a byte that no variable owns
			case constant < listedConstant && !bytes.HasPrefix(a.Bytes[element.Offset:], first):
				constant++
			default:
				continue
			}
			for i, s := range ends {
				outcomes[i][element.Name] = element.Format(contents(s, scalar))
			}
		}
	}
	return outcomes
}

func (x *explainer) nondeterminism(s *model.State, other *search.Run, outputs []plan.Range) error {
	player := search.NewPlayer(x.Machine, other)
	otherEnd := player.Begin()
	if err := player.Play(otherEnd, other.Steps); err != nil {
		return fmt.Errorf("the other run: %w", err)
	}
	for _, r := range outputs {
		name, here, there := x.firstDifference(r.Addr, contents(s, r), contents(otherEnd, r))
		if name == "" {
			continue
		}
		x.Message = fmt.Sprintf("%s ends as %s in this run, and as %s in another", name, here, there)
		x.wrongValue(model.Actor{})
		write := x.last(x.end, func(e *event) bool {
			return e.writes() && !e.LDS && x.names(e, name)
		})
		if x.cause == "" || len(x.evidence) == 0 {
			x.diagnosis = says("the result depends on the order of these accesses, which nothing fixes").citing(write).
				fixedBy(finding.Remedy{Action: finding.OrderOrAllow, At: write.where(), Subject: name})
		}
		for _, e := range append(x.evidence, write) {
			if e != nil && x.Location.File == "" {
				x.at(e.Actor, e.Instr)
			}
		}
		return nil
	}
	return errors.New("the two runs leave the same outputs")
}

func (x *explainer) names(e *event, name string) bool {
	for _, v := range x.variables(&e.Event, e.Bytes) {
		if v.Name == name {
			return true
		}
	}
	return false
}

// awaitedByHost explains a host that waits for ever.
func (x *explainer) awaitedByHost(op *plan.Operation) {
	await := &event{Event: model.Event{Actor: model.Actor{Operation: op}, Addr: x.LineOf(op.Await.Addr)}}
	await.Bytes = x.BytesOf(op.Await.Addr, op.Await.Addr+1)
	variable := x.subject(await, await.Bytes)
	x.closing = append(x.closing, x.step(await.Actor, nil, "awaits "+variable, ""))
	write := x.last(x.count, func(e *event) bool { return e.writes() && !e.common(await).Empty() })
	switch {
	case write != nil && write.Caches != 0:
		x.at(write.Actor, write.Instr)
		r := reading{&miss{write: write}, x, variable, access.System}
		x.diagnosis = says("%s stays dirty in the %s, where the host cannot see it", write.phrase(), x.Cache(write.Actor, write.Caches)).
			fixedBy(r.reach(write, nil)...).citing(write)
	case x.cause == "":
		x.Location = op.Location
		x.diagnosis = says("the host awaits a value of %s that memory does not hold, and that nothing will write", variable).
			fixedBy(finding.Remedy{Action: finding.CheckAwaitedValue}).citing(write)
	}
}
