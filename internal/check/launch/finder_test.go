package launch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func describe(specs []*launch.Spec) (lines []string) {
	for _, s := range specs {
		lines = append(lines, s.Name()+": "+s.String())
	}
	return lines
}

var placed = []string{
	"included: grid=1 block=1",
	"a::twin: grid=2 block=1",
	"b::twin: grid=3 block=1",
	"spread: grid=4 block=2",
	"every<int>: grid=5 block=1",
	"every<float>: grid=5 block=1",
	"some<unsigned int, 2u>: grid=6 block=1",
	"pair_first: grid=7 block=1",
	"pair_second: grid=7 block=1",
	"chosen: grid=9 block=1",
	"later: grid=10 block=1",
	"cases/small: grid=1 block=1; buffer b u32",
	"cases/large: grid=11 block=1; buffer b u64",
}

func TestCommentsBelongToTheKernelBelow(t *testing.T) {
	if diff := cmp.Diff(placed, describe(testkit.Launches(t, "gfx942", "testdata/placed.hip"))); diff != "" {
		t.Error(diff)
	}
}

func TestByteOrderMarkLineEndsAndSpacesChangeNothing(t *testing.T) {
	folder := filepath.Join(t.TempDir(), `a "földer"`)
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"placed.hip", "included.h"} {
		text, err := os.ReadFile("testdata/" + name)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(placed, describe(testkit.Launches(t, "gfx942", filepath.Join(folder, "placed.hip")))); diff != "" {
		t.Error(diff)
	}
}

func TestCommentsInIRAndAssembly(t *testing.T) {
	for name, text := range map[string]string{
		"k.ll": `define amdgpu_kernel void @other() { ret void }
; wavecheck: grid=2 block=1 args=(7)
; Function Attrs: nounwind
define protected amdgpu_kernel void @k(i32 %n) { ret void }`,
		"k.s": `; wavecheck: grid=2 block=1 args=(u32(7))
.globl k
.p2align 8
.type k,@function
k: s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_kernarg_size 4
.amdhsa_next_free_vgpr 4
.amdhsa_next_free_sgpr 4
.end_amdhsa_kernel`,
	} {
		specs := testkit.Launches(t, "gfx1100", testkit.Write(t, name, text))
		p, err := specs[0].Plan()
		if err != nil || len(specs) != 1 || specs[0].Name() != "k" || firstDispatch(p).Arguments[0] != 7 {
			t.Errorf("%s: %v, %v", name, describe(specs), err)
		}
	}
}

func TestFlags(t *testing.T) {
	const lines = "kernel=idle grid=2 block=2; case plain; case steps; launch grid=5 resident=1"
	for _, c := range []struct {
		flags       launch.Flags
		lines, want string
	}{
		{launch.Flags{Grid: "3x2", Devices: "2"}, lines, "[idle/plain: grid=3x2 block=2 devices=2 idle/steps: grid=3x2 block=2 devices=2; launch grid=3x2 resident=1]"},
		{launch.Flags{Kernel: "idle/plain", LDS: "8"}, lines, "[idle/plain: grid=2 block=2 lds=8]"},
		{launch.Flags{Kernel: "ranked", Grid: "1", Block: "4", Args: "3"}, lines, "[ranked: grid=1 block=4 args=(3)]"},
		{launch.Flags{Kernel: "fill<unsigned, 1>", Grid: "1", Block: "1"}, "", "[fill<unsigned int, 1u>: grid=1 block=1]"},
		{launch.Flags{Grid: "many"}, lines, "--grid: expected one to three positive"},
		{launch.Flags{Kernel: "absent"}, lines, "--kernel: no kernel is named absent (known: fill<float, 2u>,"},
		{launch.Flags{Kernel: "ranked"}, lines, "no kernel to check: ranked has no launch"},
		{launch.Flags{Kernel: "idle/absent", Grid: "1", Block: "1"}, lines, "no kernel to check: idle/absent has no launch"},
		{launch.Flags{Grid: "1", Block: "1"}, "", "no kernel to check: write a launch comment"},
		{launch.Flags{File: "absent.toml"}, "", "open absent.toml"},
	} {
		var text []byte
		if c.lines != "" {
			text = comment(c.lines)
		}
		specs, err := testkit.Find(c.flags, kernels(t, "-g"), text)
		got := fmt.Sprint(describe(specs))
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v:\n got %s\nwant %s", c.flags, got, c.want)
		}
	}
}

const launchFile = `version = 1

[[check]]
kernel = "mixed"
case = "two-gpus"
devices = 2
grid = [2, 3]
block = 64
args = [1, "out", { capacity = 128, scale = 2.0 }, -inf, true]
steps = [{ launch = "mixed", device = 1 }, { copy = "out", from = "staged" }, { signal = "seeded@1", value = 1 }]

[check.buffers]
staged = { type = "i64[4]", value = "iota(1)" }
out = { type = "i64[4]", home = 1, kind = "fine" }

[check.set]
"seeded@1" = 7

[check.expect]
"out[0:3]" = [1, 3, 6]
`

func planFile(t *testing.T, text string) (*launch.Spec, error) {
	t.Helper()
	specs, err := testkit.Find(launch.Flags{File: testkit.Write(t, "l.toml", text)}, kernels(t, "-g"), comment("ignored"))
	if err != nil {
		return nil, err
	}
	_, err = specs[0].Plan()
	return specs[0], err
}

func TestLaunchFile(t *testing.T) {
	const want = "grid=2x3 block=64 args=(1, out, {capacity=128, scale=2.0}, -inf, 1) devices=2; " +
		"buffer out i64[4] home=1 kind=fine; buffer staged i64[4] = iota(1, 1); set seeded@1 = 7; " +
		"launch mixed device=1; copy out = staged; signal seeded@1 = 1; expect out[0:3] = {1, 3, 6}"
	for _, text := range []string{launchFile, "\ufeff" + strings.ReplaceAll(launchFile, "\n", "\r\n")} {
		if s, err := planFile(t, text); err != nil || s.Name() != "mixed/two-gpus" || s.String() != want {
			t.Errorf("got %v, %v", s, err)
		}
	}
}

func TestBadLaunchFiles(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"version = 1", "version = 2", ":1: version: expected version = 1"},
		{"version = 1", "", ": version: expected version = 1"},
		{"[[check]]", "[[checks]]", ": checks: unknown key (expected check, code, version)"},
		{"block = 64", "block = ", ":8: toml:"},
		{"block = 64", "blocks = 64", `:8: unknown key "blocks" (expected args, block, buffers, case,`},
		{`kernel = "mixed"`, "", `:3: expected kernel = "NAME"`},
		{`kernel = "mixed"`, `kernel = "absent"`, ":3: kernel: no kernel is named absent"},
		{"capacity", "size", ":10: mixed/two-gpus: launch mixed: args: ring: Ring has no member size"},
		{"kind =", "sort =", `:14: buffer out: unknown key "sort" (expected address, home, kind)`},
		{"from =", "value =", `:10: check.0.steps.1: copy needs the key "from"`},
		{"[1, 3, 6]", "[1, 3, 6, 9]", ":20: mixed/two-gpus: expect out[0:3]: expected at most 3 values"},
		{"[1, 3, 6]", strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000), "nest"},
		{"[1, 3, 6]", "1\n" + strings.Repeat("a.", 100_000) + "a = 1", "nest"},
		{"[1, 3, 6]", "{" + strings.Repeat("a.", 100_000) + "a = 1}", "nest"},
		{"[1, 3, 6]", "[" + strings.Repeat("{a = 1},", 20_000) + "]", ":20: more than 20000 keys"},
		{"[check.set]", "[" + strings.Repeat("a", 2000) + "]", ":16: a key is longer than 1024 bytes"},
		{"[1, 3, 6]", strings.Repeat(" ", 17<<20), "larger than 16 MiB"},
	} {
		if _, err := planFile(t, strings.Replace(launchFile, c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s:\n got %.200v\nwant %s", c.to, err, c.want)
		}
	}
}

// FuzzComment also checks that a launch's canonical text describes the same launch, which replay relies on.
func FuzzComment(f *testing.F) {
	o := kernels(f, "-g")
	for lines := range badLaunches(f) {
		f.Add(lines)
	}
	f.Add(idle + "buffer b Ring[2] = {{1, s}}; buffer s Slot kind=host; write b[1].scale = 1e3 stream=x; launch one args=(table[1])")
	f.Fuzz(func(t *testing.T, lines string) {
		specs, err := testkit.Find(launch.Flags{}, o, comment(lines))
		if err != nil {
			return
		}
		s := specs[0]
		if _, err := s.Plan(); err != nil || strings.ContainsAny(s.String(), `"`) {
			return
		}
		again, err := testkit.Find(launch.Flags{}, o, comment("kernel="+s.Kernel().Symbol+";"+s.String()))
		if err != nil || again[0].String() != s.String() {
			t.Errorf("%s reads back as %v, %v", s, again, err)
		}
	})
}

func FuzzFile(f *testing.F) {
	kernels(f, "-g")
	f.Add(launchFile)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := planFile(t, text); err != nil && !strings.Contains(err.Error(), "l.toml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func TestAMistypedCommentIsUnderstoodOrRefused(t *testing.T) {
	const understood, ignored = "idle: grid=1 block=1; expect seeded = 1", "idle: grid=1 block=1"
	for line, want := range map[string]string{
		"wavecheck expect seeded = 1":         "lacks the colon",
		"Wavecheck: expect seeded = 1":        understood,
		"WAVECHECK : expect seeded=1":         understood,
		"wavecheck; expect seeded = 1":        "lacks the colon",
		"wavecheck - expect seeded = 1":       "lacks the colon",
		"@wavecheck expect seeded = 1":        "lacks the colon",
		"wavecheck lds=4":                     "lacks the colon",
		"wavecheck: expcet seeded = 1":        `found "expcet"`,
		"wavecheck: Expect seeded = 1":        `found "Expect"`,
		"wavecheck: expect seeded == 1":       "one equals sign",
		"wavechek: expect seeded = 1":         `not "wavechek"`,
		"wavecehck: lds=4":                    `not "wavecehck"`,
		"wave-check: expect seeded = 1":       `not "wave-check"`,
		"Wave check expect seeded = 1":        `not "Wave check"`,
		"expect seeded = 1":                   "each line of a launch comment",
		"wavecheck finds the bug":             ignored,
		"wavecheck check k.hip -D N=4":        ignored,
		"wavecheck run --seed=3 -- ./a":       ignored,
		"wavecheck-ignore race: x = 1":        ignored,
		"wavecheck's launch = this":           ignored,
		"expect x = 1 where nothing is stale": ignored,
	} {
		specs, err := testkit.Find(launch.Flags{}, kernels(t, "-g"), append(comment("kernel=idle grid=1 block=1"), "\n// "+line...))
		if got := fmt.Sprint(describe(specs)); err == nil && got != "["+want+"]" || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", line, got, err, want)
		}
	}
}

func TestTritonsRecordGivesTheShapeAndTheHiddenArguments(t *testing.T) {
	path := testkit.Write(t, "k.llir", "define amdgpu_kernel void @k(i32 %n, ptr addrspace(1) %scratch, ptr addrspace(1) %profile) { ret void }")
	o := testkit.Build(t, "gfx942", path)
	const record = `{"name": "k", "num_warps": 2, "shared": 512, "target": {"warp_size": 64}, "profile_scratch_size": 0}`
	for _, c := range []struct {
		flags          launch.Flags
		from, to, want string
	}{
		{launch.Flags{Args: "7"}, "", "", "grid=2 block=128 lds=512 args=(7)"},
		{launch.Flags{Args: "7, null, null", LDS: "600"}, "", "", "lds=600"},
		{launch.Flags{Args: "7, null"}, `"profile_scratch_size": 0`, `"triton_version": "3.4.0"`, "args=(7, 0)"},
		{launch.Flags{}, "", "", "args: expected 1 ("},
		{launch.Flags{Args: "7", Block: "64"}, "", "", "block: expected 128, which Triton"},
		{launch.Flags{Args: "7", LDS: "0"}, "", "", "lds: expected the 512 bytes"},
		{launch.Flags{Args: "7"}, `size": 0`, `size": 64`, "scratch buffers of 64 bytes"},
		{launch.Flags{Args: "7"}, `"k"`, `"other"`, "no kernel to check"},
		{launch.Flags{Args: "7"}, "}, ", "", "k.json is not Triton's record"},
	} {
		testkit.Must(0, os.WriteFile(strings.TrimSuffix(path, "llir")+"json", []byte(strings.Replace(record, c.from, c.to, 1)), 0o600))
		c.flags.Grid = "2"
		specs, err := testkit.Find(c.flags, o, nil)
		if err == nil {
			_, err = specs[0].Plan()
		}
		if got := fmt.Sprint(err, describe(specs)); !strings.Contains(got, c.want) || (err == nil) != strings.Contains(c.want, "=") {
			t.Errorf("%+v: got %s, want %s", c, got, c.want)
		}
	}
}
