package audit_test

import (
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/audit"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var full = flag.Bool("full", false, "build the test kernels for every family at every level of optimisation")

// builds returns targets, each with the flags to build for it.
func builds() []string {
	if !*full {
		return []string{"gfx90a -O3", "gfx942 -O3", "gfx1100 -O1", "gfx1201 -O3"}
	}
	var all []string
	for _, target := range []string{
		"gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250",
		"gfx1100 -mwavefrontsize64", "gfx1201 -mcumode",
	} {
		for _, level := range []string{"-O1", "-O2", "-O3", "-Os"} {
			all = append(all, target+" "+level)
		}
	}
	return all
}

// TestRules holds each rule to the comments in its file under testdata. A line that ends in
//
//	// want error|warning|note|any [on|except PATTERN...]
//
// must have such a finding, and no other line an error or a warning. A pattern matches a target, wave64 or cumode.
func TestRules(t *testing.T) {
	for _, rule := range audit.Rules() {
		for _, build := range builds() {
			t.Run(string(rule.Name)+"/"+build, func(t *testing.T) {
				t.Parallel()
				file, words := filepath.Join("testdata", string(rule.Name)+".hip"), strings.Fields(build)
				o := testkit.Build(t, words[0], file, words[1:]...)
				traits := []string{words[0], fmt.Sprint("wave", o.Kernels[0].WaveSize())}
				if slices.Contains(words, "-mcumode") {
					traits = append(traits, "cumode")
				}
				compare(t, file, wanted(t, file, traits), findings(t, o, rule.Name))
			})
		}
	}
}

func findings(t *testing.T, o *codeobj.Object, kind finding.Kind) []finding.Finding {
	t.Helper()
	result, err := audit.Object(t.Context(), o)
	if err != nil || result.Undecoded > 0 {
		t.Fatalf("audit: %v, with %d instructions undecoded", err, result.Undecoded)
	}
	return slices.DeleteFunc(result.Findings, func(f finding.Finding) bool { return f.Kind != kind })
}

var wantComment = regexp.MustCompile(`// want (\w+)(?: (on|except) (.*))?$`)

func wanted(t *testing.T, file string, traits []string) map[int]finding.Severity {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	want := map[int]finding.Severity{}
	for i, line := range strings.Split(string(text), "\n") {
		m := wantComment.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			continue
		}
		listed := slices.ContainsFunc(strings.Fields(m[3]), func(pattern string) bool {
			return slices.ContainsFunc(traits, func(trait string) bool {
				matches, _ := path.Match(pattern, trait)
				return matches
			})
		})
		if listed == (m[2] == "on") {
			want[i+1] = finding.Severity(m[1])
		}
	}
	return want
}

func compare(t *testing.T, file string, want map[int]finding.Severity, got []finding.Finding) {
	t.Helper()
	met := map[int]bool{}
	for _, f := range got {
		line := f.Location.Line
		switch {
		case want[line] == f.Severity, want[line] == "any" && f.Severity != finding.Note:
			met[line] = true
		case f.Severity != finding.Note || want[line] != "" && !met[line]:
			t.Errorf("%s:%d: unwanted %s in %s: %s", file, line, f.Severity, f.Sites[0].Function, f.Cause)
		}
	}
	for line, severity := range want {
		if !met[line] {
			t.Errorf("%s:%d: no %s", file, line, severity)
		}
	}
}

func TestExamples(t *testing.T) {
	for _, rule := range audit.Rules() {
		t.Run(string(rule.Name), func(t *testing.T) {
			t.Parallel()
			isShown := func(f finding.Finding) bool { return f.Severity != finding.Note }
			if !slices.ContainsFunc(findings(t, testkit.HIP(t, rule.Target, rule.Example), rule.Name), isShown) {
				t.Error("the example has no finding")
			}
			if got := findings(t, testkit.HIP(t, rule.Target, rule.Corrected), rule.Name); len(got) > 0 {
				t.Errorf("the corrected example has %+v", got)
			}
		})
	}
}
