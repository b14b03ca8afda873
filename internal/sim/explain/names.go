package explain

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"path/filepath"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Names puts the parts of a machine into the user's words.
type Names struct{ *model.Machine }

// Actor names a wave, leaving out what all waves of the launch have in common.
func (n Names) Actor(a model.Actor) string {
	if a.Operation != nil {
		return a.Operation.Actor
	}
	var parts []string
	if n.Devices() > 1 || a.Dispatch == nil {
		parts = append(parts, fmt.Sprint("GPU ", a.Device))
	}
	if a.Dispatch != nil {
		parts = append(parts, n.dispatch(a.Dispatch)...)
		parts = append(parts, fmt.Sprint("workgroup ", a.Group))
	}
	if a.Waves > 1 && a.Wave != model.NoWave {
		parts = append(parts, fmt.Sprint("wave ", a.Wave))
	}
	return strings.Join(parts, " ")
}

// who names an actor within a sentence.
func (n Names) who(a model.Actor) string {
	if a.Operation != nil {
		return "the " + a.Operation.Actor
	}
	return n.Actor(a)
}

// dispatch tells a dispatch from the others on its GPU.
func (n Names) dispatch(d *plan.Dispatch) (parts []string) {
	others, alike, number := 0, 0, 1
	for _, other := range n.Dispatches() {
		switch {
		case other == d:
			number += alike
		case other.Device == d.Device && other.Kernel == d.Kernel:
			alike++
		case other.Device == d.Device:
			others++
		}
	}
	if others > 0 {
		parts = append(parts, d.Kernel.ShortName())
	}
	if alike > 0 {
		parts = append(parts, fmt.Sprint("launch ", number))
	}
	return parts
}

// Cache names a cache on an actor's path.
func (n Names) Cache(a model.Actor, level access.Caches) string {
	if level != access.FirstLevel || a.Dispatch != nil && !a.Dispatch.Kernel.WGPMode() && !a.Dispatch.Kernel.TgSplit() {
		a.Wave = model.NoWave
	}
	switch level {
	case access.ScalarCache:
		return "scalar cache of " + n.Actor(a)
	case access.FirstLevel:
		return n.Target.FirstCacheName() + " of " + n.Actor(a)
	case access.GL1:
		return "GL1 of " + n.Actor(a)
	case access.DieL2:
		return "L2 of " + n.Actor(a) + "'s XCD"
	}
	if n.Target.HasSeveralL2s() {
		// It is an XCD's own L2 where the GPU is partitioned into single XCDs.
		return fmt.Sprint("agent-wide L2 of GPU ", a.Device)
	}
	return fmt.Sprint("L2 of GPU ", a.Device)
}

// Location returns the source line of an actor's instruction or operation.
func Location(a model.Actor, in *wave.Instr) finding.Location {
	switch {
	case a.Operation != nil:
		return a.Operation.Location
	case in == nil:
		return finding.Location{}
	}
	return objectOf(a).Location(in.Addr)
}

// Site returns an actor's instruction.
func Site(a model.Actor, in *wave.Instr) finding.Site {
	if in == nil {
		return finding.Site{}
	}
	site := finding.Site{Address: in.Addr, Instruction: in.String()}
	if f := a.Dispatch.Kernel.Object.FunctionAt(in.Addr); f != nil {
		site.Function = f.Name()
	}
	return site
}

// Place returns an actor's instruction or operation as a remedy names it. what is a noun, such as "store".
func Place(a model.Actor, in *wave.Instr, what string) finding.Place {
	if in == nil {
		return finding.Place{Location: Location(a, in), What: what}
	}
	return objectOf(a).Place(in.Addr, what)
}

// where is nothing for no event.
func (e *event) where() finding.Place {
	if e == nil {
		return finding.Place{}
	}
	return Place(e.Actor, e.Instr, e.noun())
}

// place is a source line, or an address where there is no line table.
func place(a model.Actor, in *wave.Instr) string {
	if at := Place(a, in, ""); at.File != "" {
		return fmt.Sprintf("%s:%d", filepath.Base(at.File), at.Line)
	}
	return fmt.Sprintf("%#x", Site(a, in).Address)
}

// phrase names what an event's instruction is, and where: "the store at ring.hip:14".
func (e *event) phrase() string { return e.where().String() }

const loadIntoLDS = "load into LDS"

func (e *event) noun() string {
	switch {
	case e.Actor.Operation != nil && e.Actor.Operation.Copy != nil:
		return "copy"
	case e.Instr == nil && e.Kind == model.Loaded:
		return "await"
	case e.Instr == nil:
		return "write"
	case e.Kind == model.Invalidated:
		return "invalidate"
	case e.Instr.Class == wave.Cache:
		return "write-back"
	case e.Instr.Class != wave.Memory:
		return "barrier"
	case e.LDS && e.Kind == model.Stored && e.Instr.Op.Class == isa.Load:
		return loadIntoLDS
	}
	return map[isa.Class]string{isa.Load: "load", isa.Store: "store", isa.Atomic: "atomic"}[e.Instr.Op.Class]
}

func (e *event) place() string { return place(e.Actor, e.Instr) }

// variable is one scalar within a line.
type variable struct {
	memory.Element
	start, end int
	inLDS      bool
}

func (v variable) valueIn(line *model.Line) string {
	value := line[v.start:v.end]
	if v.inLDS && bytes.Count(value, []byte{model.LDSJunk}) == len(value) {
		return "(uninitialised)"
	}
	return v.Format(value)
}

// variables returns the scalars that hold some bytes of an event's line.
func (n Names) variables(e *model.Event, bytes model.Bytes) (found []variable) {
	for offset := 0; offset < len(e.Read); offset++ {
		if !bytes.Has(offset) {
			continue
		}
		element, addr := n.elementAt(e, e.Addr+uint64(offset))
		v := variable{element, max(int(addr-e.Addr), 0), min(int(addr-e.Addr)+element.Size, len(e.Read)), e.LDS}
		found, offset = append(found, v), max(offset, v.end-1)
	}
	return found
}

// elementAt returns the scalar that holds an address, and where it starts.
func (n Names) elementAt(e *model.Event, addr uint64) (memory.Element, uint64) {
	if e.LDS {
		kernel := e.Actor.Dispatch.Kernel
		if typed := kernel.SharedElementAt(addr); typed.Type != nil {
			element := memory.Scalar(typed, addr)
			return element, element.Offset
		}
		addr &^= 3
		return memory.Element{Name: kernel.SharedElementAt(addr).String(), Size: 4}, addr
	}
	if a := n.Memory.Find(addr); a != nil {
		element := a.ElementAt(addr)
		return element, a.Base + element.Offset
	}
	return memory.Element{Name: fmt.Sprintf("%#x", addr), Size: 1}, addr
}

// listedValues is how many scalars of one access are spelled out.
const listedValues = 4

func list(variables []variable, spell func(variable) string) string {
	if len(variables) > listedValues {
		return fmt.Sprintf("%s and %d more", spell(variables[0]), len(variables)-1)
	}
	var parts []string
	for _, v := range variables {
		parts = append(parts, spell(v))
	}
	return strings.Join(parts, ", ")
}

// Values spells out what some bytes of an event's line hold: "slot[0] = 1, slot[1] = 0".
func (n Names) Values(e *model.Event, bytes model.Bytes, line *model.Line) string {
	return list(n.variables(e, bytes), func(v variable) string { return v.Name + " = " + v.valueIn(line) })
}

// subject names the first scalar that holds some bytes of an event's line.
func (n Names) subject(e *event, bytes model.Bytes) string {
	variables := n.variables(&e.Event, cmp.Or(bytes, e.Bytes))
	if len(variables) == 0 {
		return "memory"
	}
	return variables[0].Name
}

// lanes names a set of lanes: "lanes 1-31".
func lanes(set uint64) string {
	noun := "lanes "
	if bits.OnesCount64(set) == 1 {
		noun = "lane "
	}
	var runs []string
	for set != 0 && len(runs) < listedValues {
		first := bits.TrailingZeros64(set)
		length := bits.TrailingZeros64(^(set >> first))
		if runs = append(runs, fmt.Sprint(first)); length > 1 {
			runs[len(runs)-1] += fmt.Sprint("-", first+length-1)
		}
		set &^= (1<<length - 1) << first
	}
	if set != 0 {
		runs = append(runs, "...")
	}
	return noun + strings.Join(runs, ", ")
}
