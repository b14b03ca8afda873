package waitstate

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

func TestNoNeededNopOfCompiledKernelsCanBeShortened(t *testing.T) {
	for _, id := range []string{"gfx906:xnack-", "gfx908:xnack-", "gfx90a:xnack-", "gfx942:xnack-", "gfx950:xnack-", "gfx1100", "gfx1201", "gfx1250"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			o, err := codeobj.Parse(output(t, "", "clang-22", "-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib",
				"--offload-arch="+id, "-O3", "-c", "testdata/kernels.hip", "-o", "-"))
			if err != nil {
				t.Fatal(err)
			}
			table, n := NewTable(o.Target, o.TargetID), tally{excused: map[string]int{}}
			isNop := func(in *isa.Inst) bool { // from gfx10 on, s_nop only aligns loops
				return in.Op.Name == "v_nop" || in.Op.Name == "s_nop" && o.Target.Family < target.GFX10
			}
			for _, f := range o.Functions {
				n.judge(t, NewCode(table, decode(o, f)), isNop, nil, needless)
			}
			if t.Log(&n); n.caught == 0 && o.Target.Family < target.GFX10 {
				t.Error("the kernels need no padding")
			}
		})
	}
}
