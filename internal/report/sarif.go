package report

import (
	"cmp"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/wavecheck/wavecheck/internal/finding"
)

const homePage = "https://github.com/wavecheck/wavecheck"

// sarifRun gathers one result for all the targets that agree, as a code review should show it.
type sarifRun struct {
	*sarif.Run
	rules  map[finding.Kind]Rule
	folder string // paths below it are written as relative
}

func (r *Report) writeSARIF(w io.Writer, style Style) error {
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	run := sarifRun{sarif.NewRunWithInformationURI("wavecheck", homePage), r.Rules, folder}
	run.Tool.Driver.WithVersion(r.Wavecheck)
	for _, launch := range byLaunch(r.Results) {
		for _, same := range mergeTargets(launch.findings(), style.HideNotes) {
			run.add(same, launch[0].File)
		}
	}
	for _, same := range mergeTargets(r.Findings, style.HideNotes) {
		run.add(same, same[0].Input)
	}
	r.eachAccepted(style, func(same agreeing, a Accepted) {
		kind := "external"
		if a.InSource {
			kind = "inSource"
		}
		run.add(same, a.Input).AddSuppression(sarif.NewSuppression().WithKind(kind).WithJustification(a.Reason))
	})
	run.AddInvocation(r.invocation())
	return WriteJSON(w, sarif.NewReport().AddRun(run.Run))
}

func (run sarifRun) add(same agreeing, input string) *sarif.Result {
	f := same[0]
	if id := string(f.Kind); run.GetRuleIndex(id) < 0 {
		title := cmp.Or(run.rules[f.Kind].Title, id)
		run.AddRule(id).WithDescription(title).WithHelp(sarif.NewMultiformatMessageString().WithText(cmp.Or(run.rules[f.Kind].Help, title)))
	}
	lines := []string{f.Message + onTargets(same.targets())}
	advice := adviceOf(f)
	for _, field := range [][2]string{{"Cause: ", f.Cause}, {advice.Title() + ": ", advice.Text}} {
		if field[1] != "" {
			lines = append(lines, field[0]+field[1])
		}
	}
	location := run.location(f.Location, input)
	if len(f.Sites) > 0 {
		location.AddLogicalLocation(sarif.NewLogicalLocation().WithFullyQualifiedName(f.Sites[0].Function).WithKind("function"))
	}
	result := run.CreateResultForRule(string(f.Kind)).WithLevel(string(f.Severity)).WithMessage(plainMessage(strings.Join(lines, "\n"))).AddLocation(location)
	if len(f.Trace) > 0 {
		result.AddCodeFlow(run.codeFlow(f.Trace, input))
	}
	if f.Patch != nil {
		result.AddFixe(run.fix(f))
	}
	return result
}

// fix gives each edit as whole lines, whose columns are the same in every encoding.
func (run sarifRun) fix(f finding.Finding) *sarif.Fix {
	fix := sarif.NewFix().WithDescription(plainMessage(f.Fix))
	for _, edits := range groupBy(f.Patch.Edits, func(e finding.Edit) string { return e.File }) {
		change := sarif.NewArtifactChange().WithArtifactLocation(run.location(edits[0].Location, "").PhysicalLocation.ArtifactLocation)
		for _, e := range edits {
			removed := sarif.NewRegion().WithStartLine(e.Line).WithStartColumn(1).WithEndLine(e.Line + e.Removed).WithEndColumn(1)
			change.AddReplacement(sarif.NewReplacement().WithDeletedRegion(removed).WithInsertedContent(sarif.NewArtifactContent().WithText(e.Text)))
		}
		fix.AddArtifactChange(change)
	}
	return fix
}

// codeFlow has one thread for all actors, since viewers show threads apart, which would hide the interleaving.
func (run sarifRun) codeFlow(trace []finding.Step, input string) *sarif.CodeFlow {
	thread := sarif.NewThreadFlow()
	for i, step := range trace {
		text := step.Actor + " " + step.Action + parenthesised(remark(step))
		thread.AddLocation(sarif.NewThreadFlowLocation().WithExecutionOrder(i + 1).WithLocation(run.location(step.Location, input).WithMessage(plainMessage(text))))
	}
	return sarif.NewCodeFlow().AddThreadFlow(thread)
}

// plainMessage escapes the brackets that SARIF would read as a link, as in table[i](x).
func plainMessage(text string) *sarif.Message {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer("[", `\[`, "]", `\]`).Replace(text)
	}
	return sarif.NewTextMessage(text)
}

// location falls back on the input, since code scanning refuses a result that names no file.
func (run sarifRun) location(at finding.Location, input string) *sarif.Location {
	path := cmp.Or(at.File, input)
	if relative, err := filepath.Rel(run.folder, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	uri := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		uri.Scheme = "file"
	}
	physical := sarif.NewPhysicalLocation().WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri.String()))
	if at.Line > 0 {
		physical.WithRegion(sarif.NewRegion().WithStartLine(at.Line))
	}
	return sarif.NewLocationWithPhysicalLocation(physical)
}

// invocation carries what was not judged, so that an empty list of results is not taken for a pass.
func (r *Report) invocation() *sarif.Invocation {
	invocation := sarif.NewInvocation().WithExecutionSuccessful(r.Complete())
	notify := func(text string) {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel(sarif.LevelWarning).WithMessage(plainMessage(text)))
	}
	for _, u := range r.Unjudged {
		notify(u.Input + ": not judged: " + u.Reason)
	}
	for _, result := range r.Results {
		if result.Verdict == finding.Unsupported || result.Verdict == finding.NoBugFound || result.Reason != "" {
			notify(launchResults{result}.title() + ": " + spell(result.Verdict) + onTargets(result.Target) + parenthesised(result.Reason))
		}
	}
	for _, warning := range r.Warnings {
		notify(warning)
	}
	return invocation
}
