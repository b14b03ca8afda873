package report

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
)

//go:embed page
var pageFiles embed.FS

// page is what the template shows.
type page struct {
	Targets  []string
	Launches []verdictRow
	Runs     []*runView
	Remarks  []string
}

// verdictRow is one launch, with the results under each of the page's targets.
type verdictRow struct {
	Title, Launch string
	Cells         [][]verdictView
}

type verdictView struct {
	finding.Result
	Detail string
	Runs   []*runView
}

// runView is one finding and its run.
type runView struct {
	finding.Finding
	ID, Title, Unaffected string
	Steps                 []stepView
	Actors, Holders       []lane
	Source, Assembly      listing
}

type stepView struct {
	finding.Step
	Number                   int
	Remark                   string
	SourceLine, AssemblyLine string // keys in the listings
}

// lane is one row of the timeline, with a cell for each step.
type lane struct {
	Name  string
	Cells []laneCell
}

type laneCell struct {
	Step   *stepView // nil where another actor takes the step
	Copies []finding.Copy
}

func (r *Report) writeHTML(w io.Writer, style Style) error {
	layout, err := template.New("page.html").Funcs(template.FuncMap{
		"position": position, "stepPlace": stepPlace, "spell": spell, "outcomes": outcomeLines,
		"advice": adviceOf, "diffLines": diffLines, "additions": Additions,
	}).ParseFS(pageFiles, "page/*")
	if err != nil {
		return err
	}
	p := &page{Targets: distinct(r.Results, func(r finding.Result) string { return r.Target })}
	sources := source.Files{}
	for _, launch := range byLaunch(r.Results) {
		p.addLaunch(launch, func(f finding.Finding) *runView { return newRunView(f, sources, r.Disassemble) })
	}
	for _, u := range r.Unjudged {
		p.Remarks = append(p.Remarks, "not judged: "+u.Input+": "+u.Reason)
	}
	for _, warning := range r.Warnings {
		p.Remarks = append(p.Remarks, "warning: "+warning)
	}
	for _, line := range r.closingLines(style) {
		p.Remarks = append(p.Remarks, line.text)
	}
	return layout.Execute(w, p)
}

func (p *page) addLaunch(launch launchResults, view func(finding.Finding) *runView) {
	row := verdictRow{launch.title(), joinPresent(launch[0].Launch, modelFlags(launch[0])), make([][]verdictView, len(p.Targets))}
	for _, result := range launch {
		cell := verdictView{Result: result, Detail: effort([]finding.Result{result})}
		for _, f := range result.Findings {
			run := view(f)
			run.ID, run.Title, run.Unaffected = fmt.Sprint("run-", len(p.Runs)+1), row.Title, launch.unaffected(f.Kind)
			cell.Runs, p.Runs = append(cell.Runs, run), append(p.Runs, run)
		}
		column := slices.Index(p.Targets, result.Target)
		row.Cells[column] = append(row.Cells[column], cell)
	}
	p.Launches = append(p.Launches, row)
}

func newRunView(f finding.Finding, sources source.Files, disassemble Disassembler) *runView {
	v := &runView{Finding: f, Source: sourceListing(f, sources), Assembly: assemblyListing(f, disassemble)}
	for i, s := range f.Trace {
		v.Steps = append(v.Steps, stepView{s, i + 1, remark(s), position(s.Location), addressKey(s.Site)})
	}
	cell := func(lanes *[]lane, name string, step int) *laneCell {
		i := slices.IndexFunc(*lanes, func(l lane) bool { return l.Name == name })
		if i < 0 {
			i, *lanes = len(*lanes), append(*lanes, lane{name, make([]laneCell, len(v.Steps))})
		}
		return &(*lanes)[i].Cells[step]
	}
	for i, s := range v.Steps {
		cell(&v.Actors, s.Actor, i).Step = &v.Steps[i]
		for _, held := range s.Copies {
			c := cell(&v.Holders, held.Holder, i)
			c.Copies = append(c.Copies, held)
		}
	}
	slices.SortStableFunc(v.Actors, func(a, b lane) int { return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name)) })
	slices.SortStableFunc(v.Holders, func(a, b lane) int {
		return cmp.Or(cmp.Compare(distanceFromWaves(a.Name), distanceFromWaves(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return v
}

// distanceFromWaves orders the lanes as the data travels, with memory last.
func distanceFromWaves(holder string) int {
	return slices.IndexFunc([]string{"GL1", "L2", "memory"}, func(level string) bool { return strings.Contains(holder, level) })
}
