package model_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// ruleCase is one paragraph of testdata/rules.txt.
type ruleCase struct {
	rule, shows, target, launch, want string
	options                           check.Options
	parts                             map[string]string
}

func read(path string) string { return string(testkit.Must(os.ReadFile(path))) }

func ruleCases() (cases []ruleCase) {
	for _, paragraph := range strings.Split(strings.TrimSpace(read("testdata/rules.txt")), "\n\n")[1:] {
		lines := strings.Split(paragraph, "\n")
		head := strings.Split(lines[0], " | ")
		settings := strings.Fields(head[2])
		c := ruleCase{rule: head[0], shows: head[1], target: settings[0], launch: head[3], want: head[4], parts: map[string]string{}}
		for _, assumption := range settings[1:] {
			if name, on := strings.CutPrefix(assumption, "+"); on {
				c.options.Assume = append(c.options.Assume, name)
			} else {
				c.options.Without = append(c.options.Without, assumption[1:])
			}
		}
		for _, line := range lines[1:] {
			name, code, _ := strings.Cut(line, ": ")
			c.parts[name] = strings.ReplaceAll(code, "; ", "\n")
		}
		cases = append(cases, c)
	}
	return cases
}

func (c *ruleCase) source() string {
	vcc, mode := "vcc", ".amdhsa_accum_offset 8"
	if c.target == "gfx1100" {
		vcc, mode = "vcc_lo", ".amdhsa_wavefront_size32 1"
	}
	return strings.NewReplacer(
		"LAUNCH", strings.ReplaceAll(c.launch, "; ", "\n// wavecheck: "), "TARGET", c.target, "VCC", vcc, "MODE", mode,
		"FIRST", c.parts["first"], "SECOND", c.parts["second"],
	).Replace(read("testdata/kernel.s"))
}

func TestRules(t *testing.T) {
	for _, c := range ruleCases() {
		t.Run(c.rule+"/"+c.shows, func(t *testing.T) {
			t.Parallel()
			spec := testkit.Launches(t, c.target, testkit.Write(t, "rule.s", c.source()))[0]
			c.options.Workers, c.options.Accepts = 1, func(f finding.Finding) bool { return f.Kind == finding.Race }
			for _, c.options.Unreduced = range []bool{true, false} {
				result, got := testkit.Must(check.Run(t.Context(), spec, c.options)), "none"
				if i := slices.IndexFunc(result.Findings, func(f finding.Finding) bool {
					return f.Severity == finding.Error && f.Kind != finding.Race
				}); i >= 0 {
					got = string(result.Findings[i].Kind)
				}
				if got != c.want || got == "none" && result.Verdict != finding.Verified {
					t.Errorf("got %s (%s %s; unreduced: %t), want %s", got, result.Verdict, result.Reason, c.options.Unreduced, c.want)
				}
			}
		})
	}
}

func TestEveryRuleIsCitedAndPinned(t *testing.T) {
	var code strings.Builder
	for _, entry := range testkit.Must(os.ReadDir(".")) {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			code.WriteString(read(name))
		}
	}
	cases, rules := ruleCases(), regexp.MustCompile(`(?m)^(\d+)\. `).FindAllStringSubmatch(read("../../../docs/model.md"), -1)
	if len(rules) == 0 {
		t.Fatal("the manual has no numbered rule")
	}
	for _, rule := range rules {
		if !regexp.MustCompile(`rules? (\d+(, | and ))*` + rule[1] + `\b`).MatchString(code.String()) {
			t.Errorf("no code cites rule %s", rule[1])
		}
		if !slices.ContainsFunc(cases, func(c ruleCase) bool { return c.rule == rule[1] }) {
			t.Errorf("no case pins rule %s", rule[1])
		}
	}
}
