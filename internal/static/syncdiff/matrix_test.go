package syncdiff_test

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/flow"
	"github.com/wavecheck/wavecheck/internal/static/syncdiff"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var targets = flag.String("targets", "gfx90a,gfx942,gfx1100,gfx1201", "the GPUs on which to compare builds")

func eachTarget(t *testing.T, test func(t *testing.T, gpu string)) {
	for gpu := range strings.SplitSeq(*targets, ",") {
		t.Run(gpu, func(t *testing.T) {
			t.Parallel()
			test(t, gpu)
		})
	}
}

func compare(before, after *codeobj.Object) syncdiff.Result {
	return syncdiff.Compare([]*syncdiff.Build{syncdiff.Read(before)}, []*syncdiff.Build{syncdiff.Read(after)})
}

var scopes = []string{"WVFRNT", "WRKGRP", "DEVICE", "SYSTEM"}

// variant is one build of shapes.hip.
type variant struct{ order, scope int }

func (v variant) String() string {
	return []string{"relaxed", "acq_rel", "seq_cst"}[v.order] + " " + scopes[v.scope]
}

func (v variant) build(t *testing.T, gpu string, flags ...string) *codeobj.Object {
	return testkit.Build(t, gpu, "testdata/shapes.hip",
		append(flags, fmt.Sprint("-DORDER=", v.order), "-DSCOPE=__MEMORY_SCOPE_"+scopes[v.scope])...)
}

// worstIn returns the worst severity among the findings in a kernel, or nothing.
func worstIn(r syncdiff.Result, kernel string) finding.Severity {
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		if slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
			return f.Severity == severity && slices.ContainsFunc(f.Sites, func(s finding.Site) bool { return s.Function == kernel })
		}) {
			return severity
		}
	}
	return ""
}

// TestEveryOrderAndScope compares each pair of variants of which one is at least as strong as the other.
func TestEveryOrderAndScope(t *testing.T) {
	eachTarget(t, func(t *testing.T, gpu string) {
		builds := map[variant]*codeobj.Object{}
		for order := range 3 {
			for scope := range scopes {
				builds[variant{order, scope}] = variant{order, scope}.build(t, gpu)
			}
		}
		for strong := range builds {
			for weak := range builds {
				if weak != strong && weak.order <= strong.order && weak.scope <= strong.scope {
					checkVariants(t, strong, weak, builds[strong], builds[weak])
				}
			}
		}
	})
}

func checkVariants(t *testing.T, strong, weak variant, strongCode, weakCode *codeobj.Object) {
	weakened, strengthened := compare(strongCode, weakCode), compare(weakCode, strongCode)
	for _, k := range strongCode.Kernels {
		lost, gained := worstIn(weakened, k.Symbol), worstIn(strengthened, k.Symbol)
		differs := !sameCode(k.Function, testkit.Function(t, weakCode, k.Symbol))
		// What seq_cst adds to acquire and release may be only a wait that orders nothing.
		mayBeNote := strong.order == 2 && weak.order == 1 && strong.scope == weak.scope
		switch {
		case !differs && lost+gained != "":
			t.Errorf("%s: %v and %v compile alike, but differ by a %s and a %s", k.Symbol, strong, weak, lost, gained)
		case differs && lost != finding.Error && (lost == "" || !mayBeNote):
			t.Errorf("%s: %v to %v gives %q, want an error", k.Symbol, strong, weak, lost)
		case differs && gained != finding.Note:
			t.Errorf("%s: %v to %v gives %q, want a note", k.Symbol, weak, strong, gained)
		}
	}
}

// sameCode ignores the distances to variables, which move with the other kernels.
func sameCode(a, b *codeobj.Function) bool {
	return len(a.Code) == len(b.Code) && bytes.Equal(shape(a), shape(b))
}

func shape(f *codeobj.Function) (text []byte) {
	for _, in := range flow.New(f.Kernel.Object, f).Insts {
		in.Literal = 0
		text = in.AppendText(text)
	}
	return text
}

const outOfLine = "-DHELPER=__device__ __attribute__((noinline))"

func TestCodeGenerationIsNoDifference(t *testing.T) {
	eachTarget(t, func(t *testing.T, gpu string) {
		usual := variant{order: 1, scope: 2}
		reference := usual.build(t, gpu)
		for _, flags := range [][]string{
			{"-O1"}, {"-Os", "-fno-unroll-loops", "-g0"}, {outOfLine},
		} {
			checkNoDifference(t, reference, usual.build(t, gpu, flags...), flags)
		}
	})
}

func checkNoDifference(t *testing.T, reference, other *codeobj.Object, flags []string) {
	for _, r := range []syncdiff.Result{compare(reference, other), compare(other, reference)} {
		for _, f := range r.Findings {
			// Clang 22 drops that wait wherever nothing else is outstanding, which is a true difference.
			if !strings.Contains(f.Message, "between the write-back and") {
				t.Errorf("with %s: %s: %s in %s", flags, f.Severity, f.Message, f.Sites[0].Function)
			}
		}
		if len(r.Unmatched) > 0 || r.Compared != len(reference.Kernels) {
			t.Errorf("with %s: compared %d functions, and not %v", flags, r.Compared, r.Unmatched)
		}
	}
}

func TestWeakeningShowsThroughCodeGeneration(t *testing.T) {
	eachTarget(t, func(t *testing.T, gpu string) {
		strong := variant{order: 1, scope: 2}.build(t, gpu)
		r := compare(strong, variant{order: 0, scope: 2}.build(t, gpu, "-O1", "-fno-unroll-loops", "-g0"))
		for _, k := range strong.Kernels {
			if got := worstIn(r, k.Symbol); got != finding.Error {
				t.Errorf("%s: relaxing it at another level and without lines gives %q, want an error", k.Symbol, got)
			}
		}
		r = compare(strong, variant{order: 0, scope: 2}.build(t, gpu, outOfLine))
		if got := worstIn(r, "observe(unsigned int*)"); got != finding.Error {
			t.Errorf("relaxing an acquire out of line gives %q, want an error", got)
		}
	})
}
