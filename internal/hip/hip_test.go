package hip_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/hip"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// One target of each wave size.
var targets = []string{"gfx942", "gfx1100"}

// run returns the results and what the program printed. No test may be parallel: Run kills new child processes.
func run(t testing.TB, options hip.Options, command ...string) (*verdict.Results, string) {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	options.Command, options.Stdout, options.Stderr = command, output, output
	options.Runs, options.Devices, options.ComputeUnits = max(options.Runs, 1), max(options.Devices, 1), 16
	options.Patience = time.Minute
	results, err := hip.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	printed, err := os.ReadFile(output.Name())
	if err != nil {
		t.Fatal(err)
	}
	return results, string(printed)
}

func mustPass(t testing.TB, options hip.Options, command ...string) string {
	t.Helper()
	results, printed := run(t, options, command...)
	if results.Summary.Passed != results.Summary.Runs {
		t.Errorf("%v\n%+v\n%s", results.Summary, results.Results, printed)
	}
	return printed
}

func TestCalls(t *testing.T) {
	const moduleSource = `__device__ int total;
extern "C" __global__ void count(int amount) { atomicAdd(&total, amount); }`
	for _, target := range targets {
		program := testkit.Program(t, target, "testdata/api.hip")
		code := testkit.Code(t, target, testkit.Write(t, "module.hip", moduleSource), "-include", "hip/hip_runtime.h")
		module := testkit.Write(t, "module.hsaco", string(code))
		runCases(t, program, target, module)
	}
}

func TestGraphs(t *testing.T) {
	runCases(t, testkit.Program(t, targets[0], "testdata/graphs.hip"), targets[0])
}

func runCases(t *testing.T, program, target string, operands ...string) {
	names := strings.Fields(mustPass(t, hip.Options{}, program))
	if len(names) == 0 {
		t.Fatal("the program lists no case")
	}
	for _, name := range names {
		t.Run(target+"/"+name, func(t *testing.T) {
			mustPass(t, hip.Options{Devices: 2, Runs: 4}, append([]string{program, name, target}, operands...)...)
		})
	}
}
