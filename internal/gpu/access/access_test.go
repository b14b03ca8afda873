package access_test

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// meanings assembles one instruction for each key of a table.
func meanings[T any](t *testing.T, name string, table map[string]T) map[string]access.Access {
	t.Helper()
	source, lines := ".text\n.type f,@function\nf:\n", []string{}
	for line := range table {
		source, lines = source+line+"\n", append(lines, line)
	}
	o := testkit.Assembly(t, name, source+".size f, .-f\n")
	gpu := target.Must(name)
	found := map[string]access.Access{}
	for i, in := range isa.NewDecoder(gpu, gpu.WaveSize()).Append(nil, testkit.Function(t, o, "f").Code, 0)[:len(lines)] {
		found[lines[i]] = access.Of(gpu, &in)
	}
	return found
}

func TestCachesThatAnInstructionMeets(t *testing.T) {
	const first, gl1, die, l2 = access.FirstLevel, access.GL1, access.DieL2, access.DeviceL2
	type effect struct{ hits, stays, invalidates, writesBack access.Caches }
	for name, table := range map[string]map[string]effect{
		"gfx90a": {
			"global_load_dword v0, v[0:1], off slc": {hits: first | l2},
			"global_load_dword v0, v[0:1], off glc": {hits: l2},
			"global_store_dword v[0:1], v0, off":    {stays: l2},
			"s_load_dword s0, s[0:1], 0":            {hits: access.ScalarCache | l2},
			"buffer_wbinvl1_vol":                    {invalidates: first},
			"buffer_wbl2":                           {writesBack: l2},
		},
		"gfx942": {
			"global_load_dword v0, v[0:1], off sc0":     {hits: first | l2},
			"global_load_dword v0, v[0:1], off nt":      {hits: l2},
			"global_load_dword v0, v[0:1], off sc0 sc1": {},
			"global_store_dword v[0:1], v0, off nt":     {stays: die | l2},
			"global_store_dword v[0:1], v0, off sc1":    {stays: l2},
			"global_atomic_add v0, v[0:1], v0, off sc0": {hits: l2, stays: l2},
			"global_atomic_add v[0:1], v0, off sc1":     {},
			"buffer_inv sc0":                            {},
			"buffer_inv sc0 sc1":                        {invalidates: first | l2},
			"buffer_wbl2 sc1":                           {writesBack: die},
		},
		"gfx1030": {
			"global_load_dword v0, v[0:1], off glc":     {hits: gl1 | l2},
			"global_load_dword v0, v[0:1], off glc dlc": {hits: l2},
		},
		"gfx1100": {
			"global_load_b32 v0, v[0:1], off slc dlc": {hits: first | gl1 | l2},
			"global_load_b32 v0, v[0:1], off glc":     {hits: l2},
			"buffer_gl1_inv":                          {invalidates: gl1},
		},
		"gfx1201": {
			"global_load_b32 v0, v[0:1], off th:TH_LOAD_NT":    {hits: first | l2},
			"global_load_b32 v0, v[0:1], off scope:SCOPE_SE":   {hits: l2},
			"global_store_b32 v[0:1], v0, off scope:SCOPE_SYS": {},
			"global_inv scope:SCOPE_DEV":                       {invalidates: first},
			"global_wb scope:SCOPE_SYS":                        {writesBack: l2},
		},
		"gfx1250": {
			"global_store_b32 v[0:1], v0, off scope:SCOPE_SE": {stays: die | l2},
			"global_wb scope:SCOPE_DEV":                       {writesBack: die},
		},
	} {
		for line, a := range meanings(t, name, table) {
			if got := (effect{a.Hits, a.Stays, a.Invalidates, a.WritesBack}); got != table[line] {
				t.Errorf("%s: %s: got %+v, want %+v", name, line, got, table[line])
			}
		}
	}
}

func TestWhatAWaitWaitsFor(t *testing.T) {
	var none access.Waits
	for name, table := range map[string]map[string]access.Waits{
		"gfx942": {
			"s_waitcnt vmcnt(37)":             none.With(access.LoadCounter, 37),
			"s_waitcnt expcnt(0) lgkmcnt(14)": none.With(access.LDSCounter, 14),
		},
		"gfx1030": {
			"s_waitcnt lgkmcnt(15)":   none.With(access.LDSCounter, 15),
			"s_waitcnt_vscnt null, 2": none.With(access.StoreCounter, 2),
		},
		"gfx1100": {"s_waitcnt vmcnt(1) lgkmcnt(0)": none.With(access.LoadCounter, 1).With(access.LDSCounter, 0)},
		"gfx1201": {
			"s_wait_loadcnt_dscnt 0x201": none.With(access.LoadCounter, 2).With(access.LDSCounter, 1),
			"s_wait_kmcnt 0":             none.With(access.ScalarCounter, 0),
		},
	} {
		for line, a := range meanings(t, name, table) {
			if a.Waits != table[line] {
				t.Errorf("%s: %s: got %+v, want %+v", name, line, a.Waits, table[line])
			}
		}
	}
}
