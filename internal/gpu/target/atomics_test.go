package target_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var instructions = map[target.Operation][2]string{
	target.IntegerAdd:    {"add", "i64"},
	target.IntegerOther:  {"xor", "i32"},
	target.AddF32:        {"fadd", "float"},
	target.AddF64:        {"fadd", "double"},
	target.AddPackedF16:  {"fadd", "<2 x half>"},
	target.AddPackedBF16: {"fadd", "<2 x bfloat>"},
	target.MinMaxF32:     {"fmax", "float"},
	target.MinMaxF64:     {"fmin", "double"},
}

type use struct {
	target.Atomic
	promises target.Promises
}

func (u use) ir(name string) string {
	pointer, scope, notes, result := "ptr addrspace(1)", "", ", !noalias.addrspace !1", "%v"
	switch {
	case u.InLDS:
		pointer = "ptr addrspace(3)"
	case u.Flat:
		pointer = "ptr"
	}
	if u.promises&target.AgentScope != 0 {
		scope = `syncscope("agent")`
	}
	for promise, note := range map[target.Promises]string{
		target.NoFineGrained: "no.fine.grained.memory", target.NoRemote: "no.remote.memory", target.IgnoreDenormals: "ignore.denormal.mode",
	} {
		if u.promises&promise != 0 {
			notes += ", !amdgpu." + note + " !0"
		}
	}
	if u.ResultUsed {
		result = "%old"
	}
	operation, kind := instructions[u.Operation][0], instructions[u.Operation][1]
	return fmt.Sprintf("define %[1]s @%s(%[3]s %%p, %[1]s %%v) {\n%%old = atomicrmw %[4]s %[3]s %%p, %[1]s %%v %[5]s monotonic%s\nret %[1]s %[7]s\n}\n",
		kind, name, pointer, operation, scope, notes, result)
}

func uses(t *target.Target) (all []use) {
	for operation := range target.Operation(len(instructions)) {
		all = append(all, use{Atomic: target.Atomic{Operation: operation, InLDS: true, ResultUsed: true}})
		for promises := range 2 * target.IgnoreDenormals {
			for _, flat := range []bool{false, true} {
				// Only on gfx908 does the use of the result matter.
				all = append(all, use{target.Atomic{Operation: operation, Flat: flat, ResultUsed: t.Name != "gfx908" || promises%2 == 0}, promises})
			}
		}
	}
	return all
}

func TestNativeAtomicsAgreeWithClang(t *testing.T) {
	for _, name := range []string{"gfx906", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gpu, all := target.Must(name), uses(target.Must(name))
			var module strings.Builder
			for i, u := range all {
				module.WriteString(u.ir(fmt.Sprint("f", i)))
			}
			module.WriteString("!0 = !{}\n!1 = !{i32 5, i32 6}\n")
			o := testkit.Build(t, name, testkit.Write(t, "atomics.ll", module.String()), "-O1")
			for i, f := range o.Functions {
				code := isa.NewDecoder(gpu, gpu.WaveSize()).Append(nil, f.Code, 0)
				got := !slices.ContainsFunc(code, func(in isa.Inst) bool { return in.Op.Atomic == isa.AtomicCmpSwap })
				want := slices.ContainsFunc(gpu.NativeUnder(all[i].Atomic), func(p target.Promises) bool { return p&^all[i].promises == 0 })
				if got != want {
					t.Errorf("%+v: native by clang %v, by the table %v", all[i], got, want)
				}
			}
			if len(o.Functions) != len(all) {
				t.Errorf("%d functions for %d uses", len(o.Functions), len(all))
			}
		})
	}
}
