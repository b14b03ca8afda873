package syncdiff_test

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestLevelsOfOptimisationGiveNoError(t *testing.T) {
	builds := map[string]*codeobj.Object{}
	for _, level := range []string{"-O0", "-O1", "-O3"} {
		builds[level] = testkit.Build(t, "gfx942", "testdata/levels.hip", level)
	}
	for from, before := range builds {
		for to, after := range builds {
			r := compare(before, after)
			if r.Compared < len(before.Kernels) {
				t.Errorf("%s to %s: not compared: %v", from, to, r.Unmatched)
			}
			for _, f := range r.Findings {
				if f.Severity == finding.Error {
					t.Errorf("%s to %s: %s in %s", from, to, f.Message, f.Sites[0].Function)
				}
			}
		}
	}
}
