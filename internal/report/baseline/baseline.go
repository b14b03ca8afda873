// Package baseline holds the findings that a user has accepted, in a file or by comments in the source.
package baseline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
	"github.com/wavecheck/wavecheck/internal/finding/stored"
)

const version = 1

// Baseline is the file.
type Baseline struct {
	Version int     `json:"version"`
	Entries []Entry `json:"accepted"`
}

// Entry accepts one rule at one place. It holds no address and no folder, since a rebuild changes those.
type Entry struct {
	Kind      finding.Kind     `json:"kind"`
	Severity  finding.Severity `json:"severity"`
	File      string           `json:"file,omitempty"`
	Line      int              `json:"line,omitempty"` // only a hint
	Text      string           `json:"text,omitempty"` // of the line, where the source was at hand
	With      *SourceLine      `json:"with,omitempty"` // of a race between two lines
	Functions []string         `json:"functions"`      // without template arguments and parameters
	Targets   []string         `json:"targets"`
	Reason    string           `json:"reason"`
}

// SourceLine is a line, in a form that outlasts edits around it.
type SourceLine struct {
	File string `json:"file"`
	Line int    `json:"line"` // only a hint
	Text string `json:"text,omitempty"`
}

// Read loads a baseline.
func Read(path string) (*Baseline, error) {
	b := &Baseline{}
	if err := stored.Read(path, "baseline", version, b); err != nil {
		return nil, err
	}
	for i, e := range b.Entries {
		for _, field := range [][2]string{
			{"kind", string(e.Kind)}, {"severity", string(e.Severity)}, {"targets", strings.Join(e.Targets, "")}, {"reason", e.Reason},
		} {
			if strings.TrimSpace(field[1]) == "" {
				return nil, fmt.Errorf("%s: accepted[%d]: %s: missing; every entry needs one", path, i, field[0])
			}
		}
	}
	return b, nil
}

// Match returns the reason why each finding is accepted, or nothing if it is not, and the entries that met no finding.
func (b *Baseline) Match(findings []finding.Finding, sources source.Files) (reasons []string, unused []Entry) {
	reasons = make([]string, len(findings))
	places := placesOf(findings, sources)
	unused = pair(places, b.Entries)
	for _, p := range places {
		for _, i := range p.findings {
			if p.accepted != nil && p.accepted.covers(findings[i]) {
				reasons[i] = p.accepted.Reason
			}
		}
	}
	return reasons, unused
}

// covers is false for a finding that has reached another target, or has turned into an error.
func (e *Entry) covers(f finding.Finding) bool {
	return slices.Contains(e.Targets, f.Target) && (f.Severity != finding.Error || e.Severity == finding.Error)
}

// Updated returns a baseline of exactly these findings. Those that b knows keep their reason, and the others get this one.
func (b *Baseline) Updated(findings []finding.Finding, sources source.Files, reason string) *Baseline {
	places := placesOf(findings, sources)
	pair(places, b.Entries)
	updated := &Baseline{Version: version, Entries: []Entry{}}
	for _, p := range places {
		p.Reason = cmp.Or(p.accepted, &Entry{Reason: reason}).Reason
		updated.Entries = append(updated.Entries, p.Entry)
	}
	return updated
}
