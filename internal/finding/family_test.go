package finding_test

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
)

func TestFamily(t *testing.T) {
	for name, want := range map[string]string{
		"void scan<int, 256>(int*)":        "void scan",
		"add_f32(float*)":                  "add_f32(float*)",
		"take_lock_first":                  "take_lock_first",
		"gemm_64x64_k16":                   "gemm",
		"Cijk_Ailk_Bljk_SB_MT128x64x8_GSU": "Cijk_Ailk",
		"_attn_fwd_inner_0d1d":             "_attn_fwd",
		"k1":                               "k1",
		"":                                 "",
	} {
		if got := (finding.Site{Function: name}).Family(); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
