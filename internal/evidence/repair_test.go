package evidence

import (
	"regexp"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// compilerFault is a wait that clang 22 can leave out. It explains a forbidden outcome only if putting it in removes that.
type compilerFault struct {
	name        string
	pattern     *regexp.Regexp
	replacement string
}

var (
	unawaitedWriteBack = compilerFault{"no wait follows buffer_wbl2", regexp.MustCompile(`^buffer_wbl2.*`), "$0\ns_waitcnt vmcnt(0)"}
	// A wave with nothing of its own in flight does not wait for the stores that a barrier has passed on to it.
	releaseWithoutWait = compilerFault{"a release has no wait", regexp.MustCompile(`^(global_store|global_atomic).*`), "s_waitcnt vmcnt(0)\n$0"}
	// Another wave's seq_cst load, after the barrier, can then pass a seq_cst store to another line.
	storePassesBarrier = compilerFault{"no wait for a store precedes s_barrier", regexp.MustCompile(`^s_barrier$`), "s_waitcnt vmcnt(0)\n$0"}
)

func (f compilerFault) repair(t *testing.T, b build, source string) *launch.Spec {
	t.Helper()
	code := newListing(t, b, testkit.Write(t, "test.hip", "#include <hip/hip_runtime.h>\n"+source))
	repaired := code
	for i, line := range code.lines {
		if text := instruction(line); f.pattern.MatchString(text) {
			repaired = repaired.with(i, f.pattern.ReplaceAllString(text, f.replacement))
		}
	}
	return code.launch(t, repaired.assemble(t), launch.Flags{})
}
