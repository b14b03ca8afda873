package wave

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// knownJump is a straight run of code from an s_getpc to a jump or call through the address that it builds.
type knownJump struct {
	last   int    // index of the jump
	target *Instr // nil outside the function
	fails  bool   // the target is __assert_fail, after which nothing matters
}

// maxJumpDistance bounds the instructions between an s_getpc and its jump.
const maxJumpDistance = 64

// knownJumps finds a function's long branches and direct calls, by the index of their s_getpc.
func (p *Program) knownJumps(f *function) map[int]knownJump {
	jumps := map[int]knownJump{}
	for i := range f.instrs {
		if f.instrs[i].Op.Name != "s_getpc_b64" {
			continue
		}
		if n, address, ok := p.followAddress(f.instrs[i:min(i+maxJumpDistance, len(f.instrs))]); ok {
			callee := p.object.FunctionAt(address)
			jumps[i] = knownJump{i + n, f.find(address), callee.FailsAssertion() && callee.Address == address}
		}
	}
	return jumps
}

// followAddress runs the scalar instructions whose sources are all known, up to the first jump.
func (p *Program) followAddress(instrs []Instr) (n int, address uint64, ok bool) {
	x := (&Wave{program: p}).borrowALU()
	defer x.release()
	var known liveSet
	isUnknown := func(o isa.Operand) bool {
		with := known
		with.noteRead(o)
		return with != known
	}
	for n := range instrs {
		in := &instrs[n]
		computable := !slices.ContainsFunc(in.Reads(nil), isUnknown)
		switch {
		case in.jumps():
			ok = computable && in.target == nil && (in.Op.Class == isa.Call || in.Op.Class == isa.SetPC)
			return n, x.read(in, in.Src[0]) - p.base, ok
		case in.indexes, in.Class >= End:
			return 0, 0, false
		}
		computed := computable && addressArithmetic[in.Op.Name] && in.run(x, in) == nil
		for _, o := range in.Writes(nil) {
			if o.File == isa.Scalar {
				mark(known.scalar[:], o, computed)
			} else if o.Is(isa.Special, isa.SCC) {
				known.flags = uint8(either(computed, liveSCC, 0))
			}
		}
	}
	return 0, 0, false
}

var addressArithmetic = map[string]bool{
	"s_getpc_b64": true, "s_sext_i32_i16": true, "s_add_co_u32": true, "s_add_co_ci_u32": true, "s_add_nc_u64": true,
}
