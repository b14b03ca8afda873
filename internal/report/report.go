// Package report prints results as text, JSON, SARIF or HTML. It knows nothing of the rules that made them.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// Version is that of the JSON format.
const Version = 1

// Report is all that one command has to say. Set Results or Findings, even if to an empty list.
type Report struct {
	Version   int        `json:"version"`
	Command   string     `json:"command"`
	Wavecheck string     `json:"wavecheck"` // its version
	Built     []Compiler `json:"built_with,omitempty"`
	Shard     *Shard     `json:"shard,omitempty"`

	Results  []finding.Result  `json:"results,omitzero"`
	Findings []finding.Finding `json:"findings,omitzero"`
	Accepted []Accepted        `json:"accepted,omitempty"`
	Ignored  []finding.Kind    `json:"ignored,omitempty"` // by --ignore
	Unjudged []Unjudged        `json:"unjudged,omitempty"`
	Warnings []string          `json:"warnings,omitempty"`
	// Summary is the command's own counts: an object in JSON, and the closing line in text.
	Summary fmt.Stringer `json:"summary,omitempty"`

	// Sampled says that the user asked for sampling, and so expects no proof.
	Sampled     bool `json:"sampled,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`

	// Rules describes the kinds of finding, for the formats that carry help.
	Rules map[finding.Kind]Rule `json:"-"`
	// Disassemble, if it is set, lets a page show the code around each step.
	Disassemble Disassembler `json:"-"`
}

// Compiler says what source was built with.
type Compiler struct {
	Clang   string `json:"clang"`
	Version string `json:"version"`
	Headers string `json:"headers,omitempty"`
}

// Accepted is a finding that --ignore, a baseline or a comment in the source has set aside.
type Accepted struct {
	finding.Finding
	Reason   string `json:"reason"`
	InSource bool   `json:"in_source"`
}

// Unjudged is a part of the input that nothing can be said about. One is enough for exit status 3.
type Unjudged struct {
	Input  string `json:"input"` // a file, a member or a function
	Reason string `json:"reason"`
}

// Rule is the help for one kind of finding.
type Rule struct{ Title, Help string }

// Format is a way to print a report.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSON  Format = "json"
	SARIF Format = "sarif"
	HTML  Format = "html"
)

// Style holds the reader's choices.
type Style struct {
	Format    Format
	Colour    bool
	HideNotes bool // JSON keeps them
}

// Write prints the report.
func (r *Report) Write(w io.Writer, style Style) error {
	r.Version = Version
	r.fillEmptyLists()
	switch style.Format {
	case JSON:
		return WriteJSON(w, r)
	case SARIF:
		return r.writeSARIF(w, style)
	case HTML:
		return r.writeHTML(w, style)
	}
	return r.writeText(w, style)
}

// WriteJSON prints a value in the layout that all commands share.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// fillEmptyLists keeps null out of the JSON fields that the manual promises as lists.
func (r *Report) fillEmptyLists() {
	if r.Results == nil {
		r.Findings = orEmpty(r.Findings)
	}
	for i := range r.Results {
		r.Results[i].Findings = orEmpty(r.Results[i].Findings)
	}
	for f := range r.All() {
		f.Sites = orEmpty(f.Sites)
	}
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// All yields every finding that has not been accepted, those of the results included.
func (r *Report) All() iter.Seq[*finding.Finding] {
	return func(yield func(*finding.Finding) bool) {
		lists := [][]finding.Finding{r.Findings}
		for _, result := range r.Results {
			lists = append(lists, result.Findings)
		}
		for _, list := range lists {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

// Count is the number of findings of a severity.
func (r *Report) Count(severity finding.Severity) (n int) {
	for f := range r.All() {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Complete reports whether everything was judged as thoroughly as the user asked.
func (r *Report) Complete() bool {
	return len(r.Unjudged) == 0 && !r.Interrupted && !slices.ContainsFunc(r.Results, func(result finding.Result) bool {
		return result.Verdict == finding.Unsupported || result.Verdict == finding.NoBugFound && (!r.Sampled || result.Samples == 0)
	})
}
