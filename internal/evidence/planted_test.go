package evidence

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

// plantedFaults break a reduction or the engine of run. Each must fail a test that make test runs.
var plantedFaults = []struct{ name, file, old, new, pkg, tests string }{
	{"any two atomics commute", "reduce/sharing.go", "u&otherWrites == 0 && u&(u-1) == 0", "u&otherWrites == 0", "../check", "Kernels/requests.hip/gfx942"},
	{"an access is closed before its write-back", "reduce/ordered.go", "inGPU = p.leftDie", "inGPU = p.done", "../sim/model", "Rules/7"},
	{"a closed write leaves no stale line", "reduce/stale.go", "s.level&hits != 0 &&", "s.level&hits == 0xff &&", "../check", "Large/gfx942/words"},
	{"closing conflicts with nothing", "reduce/handover.go", "if !closes {", "if closes {", "../check", "Kernels/ordered.hip/gfx942"},
	{"reads do not conflict with writes", "reduce/conflict.go", "e.writes&(u.reads|u.writes) != 0 || e.reads&u.writes != 0", "e.writes&u.writes != 0", ".", "TestLitmus/gfx942$"},
	{"a count may be used after its loop", "wave/influence.go", "if ran == nil || meetsNews ||", "if ran == nil {\nreturn t, true\n}\nif meetsNews ||", "../check", "Large/gfx942/count"},
	{"nothing reads a sum of floats", "reduce/sharing.go", "!p.knowledge.used(line).roundingMatters && !p.machine.IsExpected(line)", "true", "../check", "Large/gfx942/rounded_"},
	{"an await reads only present values", "reduce/await.go", "a.choices = choices", "a.choices = choices[:1]", ".", "OnGathers"},
	{"a loop may remember its turns", "reduce/await.go", "seen && known != state", "seen && known != state && false", ".", "OnGathers"},
	{"waiting workgroups conflict with nothing", "reduce/conflict.go", "d.needUnstarted(e.conflictsWith)", "", ".", "OnSlots"},
	{"run lets a load pass a store to its line", "live/policy.go", "_ *model.Transfer, piece *model.Piece) *model.LineUse {",
		`t *model.Transfer, piece *model.Piece) *model.LineUse { if slices.Contains([]string{"global_load_dword", "global_load_b32"}, t.Instr.Op.Name) { return nil }`, ".", "RunShowsOnly"},
}

func TestPlantedFaultsAreCaught(t *testing.T) {
	for _, fault := range plantedFaults {
		t.Run(fault.name, func(t *testing.T) {
			path := testkit.Must(filepath.Abs("../sim/" + fault.file))
			text := readText(t, path)
			if strings.Count(text, fault.old) != 1 {
				t.Fatalf("%s does not hold %q once", fault.file, fault.old)
			}
			// Each fault costs a build, so the slice only keeps the table up to date.
			if !*full {
				return
			}
			broken := testkit.Write(t, "broken.go", strings.Replace(text, fault.old, fault.new, 1))
			overlay := testkit.Must(json.Marshal(map[string]any{"Replace": map[string]string{path: broken}}))
			output, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-failfast", "-overlay", testkit.Write(t, "overlay.json", string(overlay)), "-run", fault.tests, fault.pkg).CombinedOutput()
			if !strings.Contains(string(output), "--- FAIL") {
				t.Errorf("no test fails:\n%s", output)
			}
		})
	}
}
