package explain

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/waitstate"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// tooSoon explains an instruction that lacks wait states.
func (x *explainer) tooSoon(f *model.Fault) {
	earlier := f.TooSoon.Earlier
	name := func(in *wave.Instr) string { return in.Op.Mnemonic + " at " + place(f.Actor, in) }
	x.Message = waitstate.Message
	x.diagnosis = says("%s", f.TooSoon.Cause(name(earlier), name(f.Instr))).
		fixedBy(f.TooSoon.Remedy(Place(f.Actor, earlier, "instruction"), Place(f.Actor, f.Instr, "instruction")))
	x.Sites = append(x.Sites, Site(f.Actor, earlier))
	x.Trace = []finding.Step{
		x.step(f.Actor, earlier, "executes "+earlier.String(), ""),
		x.step(f.Actor, f.Instr, "executes "+f.Instr.String(), "too soon"),
	}
}

// badBarrier explains a signal of a split barrier that has no wait of its own.
func (x *explainer) badBarrier(f *model.Fault) {
	x.Message = f.What
	x.diagnosis = says("the barrier counts signals and not waves, so it can open for the others too early, or never").
		fixedBy(finding.Remedy{Action: finding.PairSignalWithWait, At: Place(f.Actor, f.Instr, "barrier")})
	x.Trace = []finding.Step{x.step(f.Actor, f.Instr, "executes "+f.Instr.String(), "its last signal still has no wait")}
}
