package wave

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var (
	programs  = flag.Int("programs", len(builds), "how many generated programs to compare with the host")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first program")
	keep      = flag.String("keep", "", "a folder in which to keep their sources")
)

// builds are a target of each family and those with instructions of their own, and the options that change code most.
var builds = []string{
	"gfx900", "gfx906" + scanByDPP, "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1030" + wave64 + scanByDPP,
	"gfx1100", "gfx1100" + wave64 + scanByDPP, "gfx1151", "gfx1201", "gfx1201" + wave64 + true16, "gfx1250",
}

const (
	wave64    = " -mwavefrontsize64"
	true16    = " -Xclang -target-feature -Xclang +real-true16"
	scanByDPP = " -mllvm -amdgpu-atomic-optimizer-strategy=DPP"
)

// TestGeneratedPrograms runs generated programs on the host and on waves, and expects the same memory.
// The seeds go round the builds, and every second round takes -O1 or -O2 in place of -O0.
func TestGeneratedPrograms(t *testing.T) {
	for n := range uint64(*programs) {
		seed := *firstSeed + n
		build := builds[seed%uint64(len(builds))]
		level := [...]string{"-O0", "-O1", "-O0", "-O2"}[seed/uint64(len(builds))%4]
		t.Run(fmt.Sprint(seed, " ", strings.Fields(build)[0]), func(t *testing.T) { checkGenerated(t, seed, build, level, "-O3") })
	}
}

func checkGenerated(t *testing.T, seed uint64, build string, levels ...string) {
	program := generate(seed, 100)
	prelude, err := os.ReadFile("testdata/prelude.h")
	if err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("#define THREADS %d\n#define INPUTS %d\n#define TOTALS %d\n#define RESULTS %d\n%s%s",
		oracleThreads, oracleInputs, oracleTotals, oracleResults, prelude, program.source)
	path := testkit.Write(t, "generated.hip", text)
	if *keep != "" {
		if err := os.WriteFile(filepath.Join(*keep, fmt.Sprint(seed, ".hip")), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := runOnHost(t, buildForHost(t, path, "-O0"), program.memory)
	for _, level := range levels {
		t.Run(level, func(t *testing.T) {
			words := strings.Fields(build)
			o := testkit.Build(t, words[0], path, append(append(words[1:], level, "-g0", ownSpillSlots), exactFlags...)...)
			program.compare(t, "", runOnWaves(t, o, program.memory, oracleThreads, nil), want)
			program.compare(t, "with dead registers scrambled, ", runOnWaves(t, o, program.memory, oracleThreads, scrambler(t, seed)), want)
		})
	}
}

// clang 22 can spill a whole wave's register to a slot in which the inactive lanes still keep a value.
const ownSpillSlots = "-mllvm=-no-stack-slot-sharing"

// exactFlags leave the compiler no choice of results.
var exactFlags = []string{"-std=c++20", "-w", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno"}

func buildForHost(t testing.TB, path string, flags ...string) string {
	t.Helper()
	clang, err := toolchain.FindClang("")
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(t.TempDir(), "host")
	flags = append(append(flags, exactFlags...), "-fexcess-precision=16", "-fno-exceptions", "-x", "c++", path, "-o", program, "-lm")
	if out, err := exec.CommandContext(t.Context(), clang, flags...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

func runOnHost(t testing.TB, program string, input []byte) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), program)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func runOnWaves(t *testing.T, o *codeobj.Object, memory []byte, threads uint32, beforeStep func(*Wave) *Wave) []byte {
	t.Helper()
	l := newLaunch(t, o, len(memory))
	copy(l.data, memory)
	l.beforeStep = beforeStep
	if err := l.run(l.waves(o.Kernels[0], [3]uint32{}, [3]uint32{threads, 1, 1})); err != nil {
		t.Fatal(err)
	}
	return l.data
}

// compare reports the first statement whose result differs, or else the first other word.
func (g *generated) compare(t *testing.T, context string, got, want []byte) {
	t.Helper()
	check := func(word int, what string) {
		t.Helper()
		if got, want := le.Uint64(got[8*word:]), le.Uint64(want[8*word:]); got != want {
			t.Fatalf("%s%s is %#x, and %#x on the host", context, what, got, want)
		}
	}
	if bytes.Equal(got, want) {
		return
	}
	for slot, statement := range g.results[:min(len(g.results), oracleResults)] {
		for thread := range oracleThreads {
			check(resultsStart+thread*oracleResults+slot, fmt.Sprintf("result %d of thread %d, %s,", slot, thread, statement))
		}
	}
	for word := range oracleWords {
		check(word, fmt.Sprint("word ", word))
	}
}

// scrambler often replaces the wave by a clone in which all that Hash leaves out is random.
func scrambler(t *testing.T, seed uint64) func(*Wave) *Wave {
	random := rand.New(rand.NewPCG(seed, 1))
	return func(w *Wave) *Wave {
		if random.IntN(16) > 0 {
			return w
		}
		c := w.Clone()
		c.scrambleDead(random.Uint32())
		if c.Hash() != w.Hash() {
			t.Fatalf("at %#x, dead registers change the hash", w.Next().Addr)
		}
		w.Release()
		return c
	}
}

func (w *Wave) scrambleDead(noise uint32) {
	live := w.live()
	for i, set := range live.scalar {
		for reg := range setBits(^set) {
			w.sgpr[64*uint(i)+reg] ^= noise
		}
	}
	for reg := range min(len(w.files[0])/w.lanes, trackedVGPRs) {
		for lane := range setBits(w.allLanes &^ live.lanesOf(uint(reg), w.Exec())) {
			w.files[0][reg*w.lanes+int(lane)] ^= noise
		}
	}
	if live.flags&liveSCC == 0 {
		w.scc = noise&1 != 0
	}
	if live.flags&liveClock == 0 {
		w.clock = uint64(noise)
	}
}
