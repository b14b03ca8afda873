package baseline_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
	"github.com/wavecheck/wavecheck/internal/report/baseline"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func poll(file string, line int, function string) finding.Finding {
	return finding.Finding{
		Kind: "stale-poll", Severity: finding.Warning, Target: "gfx942",
		Location: finding.Location{File: file, Line: line}, Sites: []finding.Site{{Function: function, Address: uint64(line)}},
	}
}

func with(f finding.Finding, change func(*finding.Finding)) finding.Finding {
	change(&f)
	return f
}

func TestMatch(t *testing.T) {
	sources := source.Files{
		"old/a.h":    {"while (!flag) {}"},
		"moved/a.h":  {"", "while (!other) {}", "\twhile ( !flag ) {} // now with a comment"},
		"copied/a.h": {"while (!flag) {}", "while (!flag) {}"},
	}
	const function = "void ns::wait<64u, (anonymous namespace)::Tag>(int*)"
	old, shipped, bare := poll("old/a.h", 1, function), poll("/build-1/b.h", 10, function), poll("", 0, function)
	for name, c := range map[string]struct {
		before finding.Finding
		after  []finding.Finding
		want   []string
	}{
		"moved below a new bug":  {old, []finding.Finding{poll("moved/a.h", 2, function), poll("moved/a.h", 3, function)}, []string{"", "why"}},
		"copied":                 {old, []finding.Finding{poll("copied/a.h", 2, function), poll("copied/a.h", 1, function)}, []string{"", "why"}},
		"function renamed":       {old, []finding.Finding{poll("moved/a.h", 3, "spin()")}, []string{"why"}},
		"source no longer here":  {old, []finding.Finding{poll("/ci/a.h", 70, function)}, []string{"why"}},
		"rebuilt and moved":      {shipped, []finding.Finding{poll("/build-2/b.h", 25, "int ns::wait<32u>(long*) [clone .kd]")}, []string{"why"}},
		"one more, no source":    {shipped, []finding.Finding{poll("/b.h", 5, function), poll("/b.h", 10, function)}, []string{"", "why"}},
		"another function":       {shipped, []finding.Finding{poll("/build-1/b.h", 10, "ns::other()")}, []string{""}},
		"another file":           {shipped, []finding.Finding{poll("/build-1/c.h", 10, function)}, []string{""}},
		"no line table":          {bare, []finding.Finding{poll("", 0, "other()"), bare}, []string{"", "why"}},
		"another rule":           {old, []finding.Finding{with(old, func(f *finding.Finding) { f.Kind = "torn-poll" })}, []string{""}},
		"spread to a new target": {old, []finding.Finding{old, with(old, func(f *finding.Finding) { f.Target = "gfx950" })}, []string{"why", ""}},
		"now an error":           {old, []finding.Finding{with(old, func(f *finding.Finding) { f.Severity = finding.Error })}, []string{""}},
	} {
		saved, err := json.Marshal(new(baseline.Baseline).Updated([]finding.Finding{c.before}, sources, "why"))
		if err != nil {
			t.Fatal(err)
		}
		b, err := baseline.Read(testkit.Write(t, "baseline.json", "\ufeff"+string(saved)+"\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := b.Match(c.after, sources)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestUpdatedKeepsReasonsAndDropsWhatIsFixed(t *testing.T) {
	sources := source.Files{}
	first := new(baseline.Baseline).Updated([]finding.Finding{poll("a.h", 1, "kept()"), poll("a.h", 2, "fixed()")}, sources, "old")
	now := []finding.Finding{poll("a.h", 9, "added()"), poll("a.h", 5, "kept()")}
	if _, unused := first.Match(now, sources); len(unused) != 1 || unused[0].Functions[0] != "fixed" {
		t.Errorf("unused: %v", unused)
	}
	var got []string
	for _, e := range first.Updated(now, sources, "new").Entries {
		got = append(got, fmt.Sprintf("%v %d %s", e.Functions, e.Line, e.Reason))
	}
	if diff := cmp.Diff([]string{"[kept] 5 old", "[added] 9 new"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestReadNamesTheField(t *testing.T) {
	for text, want := range map[string]string{
		`{"accepted": []}`:              "version: missing",
		`{"version": 2}`:                "version 1, not 2",
		`{"version": 1, "results": []}`: `unknown field "results"`,
		`{"version": 1, "accepted": [{"kind": "x", "severity": "error", "targets": ["gfx942"], "reason": " "}]}`: "accepted[0]: reason: missing",
	} {
		if _, err := baseline.Read(testkit.Write(t, "baseline.json", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestSuppressed(t *testing.T) {
	const malformed = "(error)"
	for text, want := range map[string]string{
		"poll(); // wavecheck-ignore stale-poll: uncached":                  "uncached",
		"/* wavecheck-ignore torn-poll, stale-poll: see: docs */\npoll();":  "see: docs",
		"// wavecheck-ignore stale-poll: first\n// and more words\npoll();": "first",
		"; wavecheck-ignore stale-poll: in assembly\nglobal_load_dword":     "in assembly",
		"// wavecheck-ignore torn-poll: another rule\npoll();":              "",
		"other(); // wavecheck-ignore stale-poll: its own line\npoll();":    "",
		"// wavecheck-ignore stale-poll: too far\n\npoll();":                "",
		"poll(); // wavecheck-ignore stale-poll":                            malformed,
		"poll(); // wavecheck-ignore: no rule":                              malformed,
	} {
		lines := strings.Split(text, "\n")
		got, err := baseline.Suppressed(poll("a.h", len(lines), "f()"), source.Files{"a.h": lines})
		if err != nil {
			got += malformed
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
