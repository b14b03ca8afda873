package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/report"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func at(line int) finding.Location { return finding.Location{File: "testdata/ring.hip", Line: line} }

func staleEntry(target string) finding.Finding {
	site := func(address uint64, text string) finding.Site {
		return finding.Site{Function: "ring()", Address: address, Instruction: text}
	}
	memory := finding.Copy{Holder: "memory", Variable: "entry[1]", Value: "0", Stale: true}
	dirty := finding.Copy{Holder: "L2 of XCD 0", Variable: "entry[1]", Value: "42", Dirty: true}
	return finding.Finding{
		Kind: finding.Assertion, Severity: finding.Error, Target: target, Location: at(9),
		Message: "assertion fails", Cause: "nothing writes XCD 0's L2 back between steps 1 and 2", Fix: "make the swap a release",
		Trace: []finding.Step{
			{Actor: "workgroup 0", Location: at(5), Site: site(0x10, "global_store_dword"), Action: "stores entry[1] = 42", Note: "stays dirty", Copies: []finding.Copy{memory, dirty}},
			{Actor: "workgroup 0", Location: at(6), Site: site(0x20, "global_atomic_swap"), Action: "swaps head 0 -> 1"},
			{Actor: "workgroup 1", Location: at(9), Site: site(0x40, "global_load_dword"), Action: "loads entry[1] = 0", Misses: 1, Copies: []finding.Copy{memory, dirty}},
			{Actor: "workgroup 1", Location: at(9), Site: site(0x50, "s_trap 2"), Action: "traps"},
		},
	}
}

func result(target string, verdict finding.Verdict, states int, findings ...finding.Finding) finding.Result {
	return finding.Result{File: "testdata/ring.hip", Kernel: "ring", Launch: "grid=2 block=1", Target: target, Verdict: verdict, States: states, Findings: findings}
}

func checkReport() *report.Report {
	r := &report.Report{Results: []finding.Result{
		result("gfx90a", finding.Verified, 12),
		result("gfx942", finding.Failed, 5, staleEntry("gfx942")),
		result("gfx950", finding.Failed, 5, staleEntry("gfx950")),
		result("gfx1100", finding.Verified, 1234),
		result("gfx1201", finding.NoBugFound, 2_000_000),
		result("gfx1250", finding.Unsupported, 0),
	}}
	r.Results[3].Assumptions = []string{"wide-access"}
	r.Results[0].Reason, r.Results[3].Reason = "with warm caches, the time ran out", "with warm caches, the time ran out"
	r.Results[4].Reason, r.Results[4].Samples = "the time ran out", 500
	r.Results[5].Reason = "the model lacks v_wmma"
	return r
}

func auditReport() *report.Report {
	poll := func(target string, functions ...string) (f finding.Finding) {
		f = finding.Finding{Kind: "stale-poll", Severity: finding.Warning, Target: target, Input: "lib.so", Location: at(8), Message: "a poll can stay stale", Fix: "use an atomic load"}
		for i, name := range functions {
			f.Sites = append(f.Sites, finding.Site{Function: name, Address: uint64(0x100 * (i + 1))})
		}
		return f
	}
	lock := finding.Finding{Kind: "wave-lock", Severity: finding.Error, Target: "gfx942", Input: "my lib.so", Message: "lanes spin", Sites: []finding.Site{{Function: "evil\x1b[2J()"}}}
	note, accepted := poll("gfx942", "f()"), poll("gfx942", "g()")
	note.Severity, note.Message, accepted.Location = finding.Note, "only a note", at(2)
	return &report.Report{
		Findings: []finding.Finding{poll("gfx942", "a()", "b()", "c()", "d()"), poll("gfx1100", "a()"), note, lock},
		Accepted: []report.Accepted{{Finding: accepted, Reason: "uncached memory"}},
		Unjudged: []report.Unjudged{{Input: "lib.so(gfx803)", Reason: "unsupported GPU"}},
	}
}

func written(t *testing.T, r *report.Report, format report.Format) string {
	t.Helper()
	var out bytes.Buffer
	if err := r.Write(&out, report.Style{Format: format, HideNotes: true}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	for golden, r := range map[string]*report.Report{"testdata/check.txt": checkReport(), "testdata/audit.txt": auditReport()} {
		got := written(t, r, report.Text)
		if *update {
			testkit.Equal(t, "writing", os.WriteFile(golden, []byte(got), 0o600), nil)
		}
		testkit.Equal(t, golden, got, string(testkit.Must(os.ReadFile(golden))))
	}
}

func TestStepWithNoSourceLineNamesItsInstruction(t *testing.T) {
	f := staleEntry("gfx942")
	f.Trace[3].Location = finding.Location{}
	if got := written(t, &report.Report{Findings: []finding.Finding{f}}, report.Text); !strings.Contains(got, " 0x50 s_trap  traps\n") {
		t.Error(got)
	}
}

func TestOutcomesAreInNumericOrder(t *testing.T) {
	r := result("gfx942", finding.Verified, 1)
	r.Outcomes = []finding.Outcome{{"a[128]": "1", "a[64]": "10"}, {"a[128]": "1", "a[64]": "9"}}
	got := written(t, &report.Report{Results: []finding.Result{r}}, report.Text)
	if !strings.Contains(got, "a[64] = 9, a[128] = 1\n    a[64] = 10, a[128] = 1\n") {
		t.Error(got)
	}
}

func TestErrorStaysText(t *testing.T) {
	var out strings.Builder
	report.PrintError(&out, errors.New("a\x1b[2J.o: damaged\r\nmore"))
	testkit.Equal(t, "message", out.String(), "wavecheck: a\ufffd[2J.o: damaged\nmore\n")
}

func TestJSONHasListsWhereNothingWasFound(t *testing.T) {
	for want, r := range map[string]*report.Report{
		`"findings": []`:       {},
		`"results": []`:        {Results: []finding.Result{}},
		`      "findings": []`: {Results: []finding.Result{{}}},
		`"sites": []`:          {Findings: []finding.Finding{{}}},
	} {
		if got := written(t, r, report.JSON); !strings.Contains(got, want) || strings.Contains(got, "null") || !json.Valid([]byte(got)) {
			t.Errorf("want %s and no null in\n%s", want, got)
		}
	}
}

func validSARIF(t *testing.T, r *report.Report) *sarif.Run {
	t.Helper()
	return testkit.Must(sarif.FromString(written(t, r, report.SARIF), sarif.WithStrictValidation())).Runs[0]
}

func TestSARIFOfAnAudit(t *testing.T) {
	run := validSARIF(t, auditReport())
	var got [][]any
	for _, r := range run.Results {
		got = append(got, []any{*r.RuleID, r.Level, *r.Locations[0].PhysicalLocation.ArtifactLocation.URI, len(r.Suppressions)})
		testkit.Equal(t, "rule at the index", run.Tool.Driver.Rules[r.RuleIndex].ID, r.RuleID)
	}
	testkit.Equal(t, "results", got, [][]any{
		{"wave-lock", "error", "my%20lib.so", 0},
		{"stale-poll", "warning", "testdata/ring.hip", 0},
		{"stale-poll", "warning", "testdata/ring.hip", 1},
	})
	testkit.Equal(t, "message", *run.Results[1].Message.Text, "a poll can stay stale on gfx942, gfx1100\nFix: use an atomic load")
	testkit.Equal(t, "justification", *run.Results[2].Suppressions[0].Justification, "uncached memory")
	testkit.Equal(t, "notifications", len(run.Invocations[0].ToolExecutionNotifications), 1)
}

func TestSARIFOfACheckHoldsTheRun(t *testing.T) {
	run := validSARIF(t, checkReport())
	steps := run.Results[0].CodeFlows[0].ThreadFlows[0].Locations
	testkit.Equal(t, "third step", *steps[2].Location.Message.Text, "workgroup 1 loads entry[1] = 0 (misses step 1)")
	testkit.Equal(t, "targets with a search that was cut", len(run.Invocations[0].ToolExecutionNotifications), 4)
	testkit.Equal(t, "results of an empty report", len(validSARIF(t, &report.Report{}).Results), 0)
}

func TestComplete(t *testing.T) {
	for name, c := range map[string]struct {
		r    report.Report
		want bool
	}{
		"verified":        {report.Report{Results: []finding.Result{{Verdict: finding.Verified}}}, true},
		"cut short":       {report.Report{Results: []finding.Result{{Verdict: finding.NoBugFound, Samples: 9}}}, false},
		"sampled":         {report.Report{Sampled: true, Results: []finding.Result{{Verdict: finding.NoBugFound, Samples: 9}}}, true},
		"no sample ended": {report.Report{Sampled: true, Results: []finding.Result{{Verdict: finding.NoBugFound}}}, false},
		"unsupported":     {report.Report{Sampled: true, Results: []finding.Result{{Verdict: finding.Unsupported}}}, false},
		"interrupted":     {report.Report{Sampled: true, Interrupted: true}, false},
	} {
		testkit.Equal(t, name, c.r.Complete(), c.want)
	}
}

func TestLongReportSaysEachThingOnce(t *testing.T) {
	r := &report.Report{}
	for line := 1; line <= 12; line++ {
		r.Findings = append(r.Findings, finding.Finding{
			Kind: "cas-loop", Severity: finding.Warning, Target: "gfx90a", Location: at(line), Message: "a loop", Cause: "slow",
		})
	}
	r.Findings[11].Cause = "slower"
	var text strings.Builder
	if err := r.Write(&text, report.Style{Format: "text"}); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, "the findings shown in full", strings.Count(text.String(), "cause: "), 2)
	if want := "likewise at testdata/ring.hip:2, :3, :4, :5, :6, :7, :8, :9, :10, :11 on gfx90a"; !strings.Contains(text.String(), want) {
		t.Errorf("no %q in:\n%s", want, &text)
	}
}
