package audit_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

func TestFlatAccessesAndInvalidatesOnTheCounters(t *testing.T) {
	const load, flat, lds, use = "global_load_dword v2, v[0:1], off;", "flat_load_dword v3, v[0:1];", "ds_read_b32 v2, v0;", "; v_not_b32 v4, v2"
	requireWrong(t, "gfx942", "missing-wait", map[string]string{
		"wrong_behind_flat":         load + flat + "s_waitcnt vmcnt(1)" + use,
		"wrong_lds_behind_flat":     lds + flat + "s_waitcnt lgkmcnt(1)" + use,
		"wrong_behind_scalar":       lds + "s_load_dword s4, s[0:1], 0; s_waitcnt lgkmcnt(1)" + use,
		"behind_invalidate":         load + "buffer_inv sc1; s_waitcnt vmcnt(1)" + use,
		"full_of_flat":              flat + "s_waitcnt lgkmcnt(0);" + strings.Repeat("flat_store_dword v[0:1], v0;", 63) + "v_not_b32 v4, v3",
		"wrong_nearly_full_of_flat": flat + "s_waitcnt lgkmcnt(0);" + strings.Repeat("flat_store_dword v[0:1], v0;", 62) + "v_not_b32 v4, v3",
		"behind_flat_and_load":      load + flat + "global_load_dword v5, v[0:1], off; s_waitcnt vmcnt(1)" + use,
	})
	requireWrong(t, "gfx1030", "missing-wait", map[string]string{"behind_flat": load + flat + "s_waitcnt vmcnt(1)" + use})
}

// counted holds instructions in LLVM's machine IR. Those with a verb load into a register.
var counted = []struct {
	text   string
	family target.Family // if only one has it
}{
	{text: "$vgpr%d = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec"},
	{text: "$vgpr%d = GLOBAL_ATOMIC_ADD_RTN $vgpr0_vgpr1, $vgpr0, 0, 1, implicit $exec"},
	{text: "$vgpr%d = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec, implicit $flat_scr"},
	{text: "$vgpr%d = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec"},
	{text: "$sgpr%d = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0"},
	{text: "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr0, 0, 0, implicit $exec"},
	{text: "FLAT_STORE_DWORD $vgpr0_vgpr1, $vgpr0, 0, 0, implicit $exec, implicit $flat_scr"},
	{text: "DS_WRITE_B32_gfx9 $vgpr0, $vgpr0, 0, 0, implicit $exec"},
	{text: "BUFFER_INV 16, implicit $exec", family: target.GFX942},
	{text: "GLOBAL_INV 16, implicit $exec", family: target.GFX12},
}

// TestCountersAgreeWithLLVM has LLVM's wait pass cover a load behind some other instructions. Its wait must be enough.
// One that is looser by one must not be, unless LLVM has given up counting and waits for 0.
func TestCountersAgreeWithLLVM(t *testing.T) {
	for _, gpu := range []string{"gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"} {
		t.Run(gpu, func(t *testing.T) {
			t.Parallel()
			functions := map[string]string{}
			for k, lines := range awaitedByLLVM(t, gpu, randomLoads(target.Must(gpu), 300)) {
				functions[fmt.Sprint("exact", k)] = strings.Join(lines, ";")
				if looser, ok := loosened(lines); ok {
					functions[fmt.Sprint("wrong", k)] = strings.Join(looser, ";")
				}
			}
			if t.Log(len(functions), "functions"); len(functions) < 400 {
				t.Errorf("only %d functions", len(functions))
			}
			requireWrong(t, gpu, "missing-wait", functions)
		})
	}
}

// randomLoads returns functions that load a register, issue up to four more instructions and read the register.
func randomLoads(gpu *target.Target, n int) string {
	const loads, firstRegister = 5, 10
	r := rand.New(rand.NewPCG(3, 4))
	var source strings.Builder
	for function := range n {
		fmt.Fprintf(&source, "---\nname: f%d\nbody: |\n  bb.0:\n", function)
		first := counted[r.IntN(loads)].text
		fmt.Fprintf(&source, "    "+first+"\n", firstRegister)
		for k := range r.IntN(5) {
			if other := counted[r.IntN(len(counted))]; other.family == 0 || other.family == gpu.Family {
				fmt.Fprintf(&source, "    %s\n", strings.Replace(other.text, "%d", fmt.Sprint(firstRegister+1+k), 1))
			}
		}
		fmt.Fprintf(&source, "    $vgpr9 = V_NOT_B32_e32 %s%d, implicit $exec\n    S_ENDPGM 0\n", first[:len("$vgpr")], firstRegister)
	}
	return source.String()
}

// awaitedByLLVM returns the assembly of each function, without the waits that it starts with.
func awaitedByLLVM(t *testing.T, gpu, source string) (functions [][]string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "llc-"+*llvm, "-x", "mir", "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+gpu, "-start-before=si-insert-waitcnts", "-o", "-")
	var messages strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(source), &messages
	assembly, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, messages.String()[max(0, messages.Len()-2000):])
	}
	parts := strings.Split(string(assembly), "s_endpgm")
	for _, part := range parts[:len(parts)-1] {
		var lines []string
		for line := range strings.Lines(part) {
			if code, _, _ := strings.Cut(line, ";"); isInstruction.MatchString(code) && (lines != nil || !strings.Contains(code, "s_wait")) {
				lines = append(lines, strings.TrimSpace(code))
			}
		}
		functions = append(functions, lines)
	}
	return functions
}

var isInstruction = regexp.MustCompile(`^\t[a-z]`)

var waitLimit = regexp.MustCompile(`^(s_wait\w+ (?:\w+\(|0x))(\d)(\)?)$`)

// loosened lets the wait of a function, if it is on one counter and LLVM has counted exactly, leave one more outstanding.
func loosened(lines []string) (looser []string, ok bool) {
	at := slices.IndexFunc(lines, waitLimit.MatchString)
	if at < 0 || strings.Contains(lines[at], "_dscnt") && !strings.HasPrefix(lines[at], "s_wait_dscnt") || strings.HasPrefix(lines[0], "flat") {
		return nil, false
	}
	m := waitLimit.FindStringSubmatch(lines[at])
	has := func(prefix string) bool {
		return slices.ContainsFunc(lines[1:at], func(line string) bool { return strings.HasPrefix(line, prefix) })
	}
	// Behind an unordered instruction LLVM no longer counts those that are in order. LLVM 22 does not count buffer_inv.
	givesUp := m[2] == "0" && (has("s_load") && (has("ds_") || has("flat")) || has("flat") && (has("global") || has("ds_") || has("buffer")))
	if givesUp || has("buffer_inv") && *llvm == "22" {
		return nil, false
	}
	looser = slices.Clone(lines)
	looser[at] = m[1] + string(m[2][0]+1) + m[3]
	return looser, true
}

var llvm = flag.String("llvm", "22", "the version of llc whose wait pass is the oracle")
