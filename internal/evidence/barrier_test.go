package evidence

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// withoutAssertions turns each into a store of its condition, and drops the expected results.
func withoutAssertions(source string) string {
	const notes = "#define FIXED\n__device__ bool held[1024];\n#define note(...) (held[blockIdx.x * blockDim.x + threadIdx.x] = (__VA_ARGS__))\n"
	return notes + strings.ReplaceAll(regexp.MustCompile(`// wavecheck: expect.*`).ReplaceAllString(source, ""), "assert(", "note(")
}

// TestDeletedBarriers wants a race for each barrier that is deleted from a correct kernel, unless it is needless:
// a comment says so, or the workgroup is one wave. The kernel must then stay verified.
func TestDeletedBarriers(t *testing.T) {
	figures := newTally(t)
	for turn, path := range append(hipFiles(t, examples), "testdata/barriers.hip") {
		lines := strings.Split(withoutAssertions(readText(t, path)), "\n")
		for i, line := range lines {
			if !strings.HasPrefix(strings.TrimSpace(line), "__syncthreads();") {
				continue
			}
			for _, b := range someDefaultBuilds(turn + i) {
				t.Run(fmt.Sprint(filepath.Base(path), "/", i, "/", b), func(t *testing.T) {
					t.Parallel()
					races, oneWave := 0, true
					for _, spec := range b.launches(t, strings.Join(slices.Delete(slices.Clone(lines), i, i+1), "\n")) {
						result := run(t, spec, check.Options{})
						if result.Verdict == finding.Failed && isRace(result.Findings[0]) {
							races++
						} else if summary(result) != verified {
							t.Errorf("%s: got %s %s", spec.Name(), summary(result), result.Reason)
						}
						oneWave = oneWave && testkit.Must(spec.Plan()).Streams[0].Operations[0].Dispatch.WavesPerGroup() == 1
					}
					needless := oneWave || strings.HasSuffix(line, "// needless")
					if figures.add(fmt.Sprint("needless: ", needless), 1); needless != (races == 0) || races > 1 {
						t.Errorf("%d kernels race; the barrier is needless: %t", races, needless)
					}
				})
			}
		}
	}
}
