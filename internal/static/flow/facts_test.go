package flow_test

import (
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/static/flow"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// assemble returns a function whose work-item ID is in v31.
func assemble(t *testing.T, target, body string) *flow.Func {
	t.Helper()
	o := testkit.Assembly(t, target, ".type f,@function\nf:\n"+body+"\ns_endpgm\n")
	return flow.New(o, o.Functions[0])
}

func TestDistance(t *testing.T) {
	const unknown = -1
	for name, c := range map[string]struct {
		between string // must leave the second address in v[2:3]
		bytes   int
	}{
		"copy":            {"v_mov_b64 v[2:3], v[0:1]", 0},
		"sum":             {"v_lshl_add_u64 v[2:3], v[0:1], 0, 24", 24},
		"there and back":  {"v_lshl_add_u32 v2, v5, 2, v0\n v_mul_u32_u24 v6, 4, v5\n v_sub_u32 v2, v2, v6", 0},
		"spilled":         {"scratch_store_dwordx2 off, v[0:1], s32 offset:8\n scratch_load_dwordx2 v[2:3], off, s32 offset:8", 0},
		"another slot":    {"scratch_store_dwordx2 off, v[0:1], s32 offset:8\n scratch_load_dwordx2 v[2:3], off, s32 offset:16", unknown},
		"through a lane":  {"s_mov_b32 s4, 16\n v_writelane_b32 v9, s4, 3\n v_writelane_b32 v9, s5, 4\n v_readlane_b32 s6, v9, 3\n v_add_u32 v2, s6, v0", 16},
		"another index":   {"v_add_u32 v2, v5, v0", unknown},
		"on both paths":   {"v_mov_b32 v2, v0\n s_cbranch_scc0 1f\n v_mov_b32 v2, 0\n v_mov_b32 v2, v0\n 1:", 0},
		"on one path":     {"v_mov_b32 v2, v0\n s_cbranch_scc0 1f\n v_mov_b32 v2, 0\n 1:", unknown},
		"for some lanes":  {"s_and_saveexec_b64 s[4:5], vcc\n v_mov_b32 v2, v0\n s_or_b64 exec, exec, s[4:5]", unknown},
		"for those lanes": {"s_and_saveexec_b64 s[4:5], vcc\n v_mov_b32 v2, v0", 0},
		"after a call":    {"v_mov_b32 v2, v0\n s_swappc_b64 s[30:31], s[4:5]", unknown},
	} {
		f := assemble(t, "gfx942", "global_store_dword v[0:1], v4, off\n"+c.between+"\nglobal_store_dword v[2:3], v4, off")
		bytes, ok := f.Distance(f.Memory[len(f.Memory)-1], f.Memory[0])
		if ok != (c.bytes != unknown) || ok && bytes != c.bytes {
			t.Errorf("%s: distance %d (known: %v), want %d", name, bytes, ok, c.bytes)
		}
	}
}

func TestLanes(t *testing.T) {
	const leader = "v_and_b32 v0, 63, v31\n v_cmp_eq_u32 vcc, 0, v0\n s_and_saveexec_b64 s[0:1], vcc\n"
	for name, c := range map[string]struct {
		before string
		want   flow.Lanes
	}{
		"entry":       {"", flow.All},
		"leader":      {leader, flow.Single},
		"restored":    {leader + "s_cbranch_execz 1f\n s_nop 0\n 1: s_or_b64 exec, exec, s[0:1]", flow.All},
		"the others":  {leader + "s_xor_b64 s[0:1], exec, s[0:1]\n s_andn2_saveexec_b64 s[0:1], s[0:1]", flow.Several},
		"half a wave": {"v_and_b32 v0, 31, v31\n v_cmp_eq_u32 vcc, 0, v0\n s_and_b64 exec, exec, vcc", flow.Several},
		"by data":     {"v_cmp_eq_u32 vcc, 0, v1\n s_and_b64 exec, exec, vcc", flow.Several},
		"after a loop": {"s_mov_b64 s[0:1], 0\n 1: s_or_b64 s[0:1], vcc, s[0:1]\n s_andn2_b64 exec, exec, s[0:1]\n" +
			"s_cbranch_execnz 1b\n s_or_b64 exec, exec, s[0:1]", flow.All},
	} {
		f := assemble(t, "gfx942", "s_nop 0\n"+c.before)
		if got := f.Lanes(len(f.Insts) - 1); got != c.want {
			t.Errorf("%s: lanes %d, want %d", name, got, c.want)
		}
	}
}

func TestLongBranchesCloseLoops(t *testing.T) {
	for target, jump := range map[string]string{
		"gfx942":  "s_getpc_b64 s[4:5]\n 2: s_add_u32 s4, s4, (1b-2b)&4294967295\n s_addc_u32 s5, s5, -1\n s_setpc_b64 s[4:5]",
		"gfx1201": "s_getpc_b64 s[4:5]\n 2: s_sext_i32_i16 s5, s5\n s_add_co_u32 s4, s4, (1b-2b)&4294967295\n s_add_co_ci_u32 s5, s5, -1\n s_setpc_b64 s[4:5]",
		"gfx1250": "s_add_pc_i64 -12",
	} {
		f := assemble(t, target, "1: s_sleep 1\n s_cbranch_scc0 3f\n"+jump+"\n3:")
		if len(f.Loops) != 1 || f.Loops[0].Header != 0 {
			t.Errorf("%s: loops %+v, want one at the start", target, f.Loops)
		}
	}
}

func TestFollowEndsAtTheWaitThatCovers(t *testing.T) {
	f := assemble(t, "gfx942", `
		global_load_dword v1, v0, s[0:1]
		s_cbranch_scc0 1f
		global_load_dword v2, v0, s[0:1]
	1:	s_waitcnt vmcnt(1)
		s_sleep 1
		s_waitcnt vmcnt(0)
		s_sleep 2`)
	var visited []int
	f.Follow(f.FlightOf(0), func(i int) bool {
		visited = append(visited, i)
		return true
	})
	if slices.Sort(visited); !slices.Equal(visited, []int{2, 4}) {
		t.Errorf("visited %v, want the second load and the first sleep", visited)
	}
}
