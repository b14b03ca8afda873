package finding

import (
	"slices"
	"strconv"
	"strings"
)

// Verdict is the outcome of checking one kernel on one target.
type Verdict string

// The verdicts.
const (
	Verified    Verdict = "verified"
	Failed      Verdict = "failed"
	NoBugFound  Verdict = "no-bug-found"
	Unsupported Verdict = "unsupported"
)

// Result is what check learned about one kernel on one target.
type Result struct {
	File     string    `json:"file"`
	Kernel   string    `json:"kernel"`
	Target   string    `json:"target"`
	TargetID string    `json:"target_id"`
	Launch   string    `json:"launch"` // "grid=2 block=64"
	Verdict  Verdict   `json:"verdict"`
	States   int       `json:"states"`
	Samples  int       `json:"samples"` // sampled schedules that ran to their end
	Findings []Finding `json:"findings"`
	// Model holds the settings that the user changed.
	Model Model `json:"model,omitzero"`
	// Checked names what a verified verdict covers.
	Checked []string `json:"checked,omitempty"`
	// Reason says what cut the search short, or names what the model lacks.
	Reason string `json:"reason,omitempty"`
	// Busiest and Smaller help with a search that was cut: the lines whose choices multiply the states, and the
	// largest smaller launch that was verified.
	Busiest []Location `json:"busiest,omitempty"`
	Smaller string     `json:"smaller,omitempty"`
	// Assumptions names those that a verified verdict needed.
	Assumptions []string `json:"assumptions,omitempty"`
	// Outcomes lists the distinct final values, when they were asked for.
	Outcomes []Outcome `json:"outcomes,omitempty"`
	// OutcomeCount counts them, those beyond the length of the list too.
	OutcomeCount int `json:"outcome_count,omitempty"`
}

// Outcome maps scalars of a launch's outputs, such as out[3], to their final values.
type Outcome map[string]string

// Run is a schedule that can be replayed on the code and launch that it was recorded from.
type Run struct {
	Code    string   `json:"code"` // digest of the code object's loaded bytes
	Launch  string   `json:"launch"`
	Model   Model    `json:"model"`
	Sharing Sharing  `json:"sharing"`
	Choices []string `json:"choices"`
	Kind    Kind     `json:"kind"`            // of the failure that it shows
	Cycle   int      `json:"cycle,omitempty"` // how many of the last choices can repeat for ever
	Other   *Run     `json:"other,omitempty"` // a run that leaves other results
	Lead    int      `json:"lead,omitempty"`  // of a race: how many choices the two runs share
}

// Sharing says which requests are choices of a run. All others take effect as they are issued.
type Sharing struct {
	Everything bool     `json:"everything,omitempty"`
	Lines      []uint64 `json:"lines,omitempty"`
	Contended  []uint64 `json:"contended,omitempty"` // lines on which issuing is a choice too
	LDSSites   []uint64 `json:"lds_sites,omitempty"`
}

// Model holds the settings of the machine that a run depends on.
type Model struct {
	WarmCaches bool     `json:"warm_caches,omitempty"`
	ColdL2     bool     `json:"cold_l2,omitempty"` // warm caches leave out the L2 of a GPU
	Tearing    int      `json:"tearing,omitempty"`
	Without    []string `json:"without,omitempty"` // assumptions switched off
	Assume     []string `json:"assume,omitempty"`  // and switched on
}

// Flags returns the command-line words that ask for the settings.
func (m Model) Flags() (words []string) {
	if m.Tearing != 0 {
		words = append(words, "--tearing", strconv.Itoa(m.Tearing))
	}
	if len(m.Without) > 0 {
		words = append(words, "--without", strings.Join(slices.Compact(slices.Sorted(slices.Values(m.Without))), ","))
	}
	if len(m.Assume) > 0 {
		words = append(words, "--assume", strings.Join(slices.Compact(slices.Sorted(slices.Values(m.Assume))), ","))
	}
	return words
}
