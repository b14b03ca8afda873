package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// WatchDeliberateReads returns a listener that sets a flag once a deliberate load or an atomic reads a suspect's bytes.
func (s *Intents) WatchDeliberateReads(suspect *Suspect, isRead *bool) model.Listener {
	return deliberateReads{intents: s, suspect: suspect, isRead: isRead}
}

type deliberateReads struct {
	model.NoListener
	intents *Intents
	suspect *Suspect
	isRead  *bool
}

func (d deliberateReads) OnPerform(g *model.Group, _ *model.Wavefront, t *model.Transfer) {
	touches := func(addr uint64, bytes model.Bytes) bool {
		return addr-d.suspect.Line < memory.BlockBytes && bytes.Overlaps(d.suspect.Bytes)
	}
	reads := t.Line != nil && touches(t.Addr, t.Bytes)
	if d.suspect.LDS {
		reads = slices.ContainsFunc(t.LDSLines, func(l model.LDSLine) bool { return touches(l.Addr, l.Bytes) })
	}
	if reads && t.Instr.Op.Class != isa.Store && d.intents.Of(g.Kernel.Kernel.Object, t.Instr.Addr, d.suspect.LDS).Reason != Plain {
		*d.isRead = true
	}
}

// Garble returns a listener that makes a suspect's load, when it next takes effect, find one value in all the suspect's bytes.
func Garble(suspect *Suspect, value byte) model.Listener {
	return &garbler{suspect: suspect, value: value}
}

type garbler struct {
	model.NoListener
	suspect *Suspect
	value   byte
	done    bool
}

func (l *garbler) OnPerform(g *model.Group, w *model.Wavefront, t *model.Transfer) {
	load, r := l.suspect.First, t.Operands
	if l.done || t.Instr != load.Instr || t.Addr != load.Step.Addr || model.ActorOf(g, w) != load.Actor || w.Registers == nil {
		return
	}
	l.done = true
	for lane := range members(t.Lanes) {
		for part := range r.Parts {
			for i := range r.BytesOf(lane) {
				if at := r.Addr[part][lane] + uint64(i) - l.suspect.Line; at < memory.BlockBytes && l.suspect.Bytes.Has(int(at)) {
					w.OwnRegisters().DeliverBytes(t.Instr, lane, part*r.Bytes+i, []byte{l.value})
				}
			}
		}
	}
}
