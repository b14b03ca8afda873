package finding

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
	// Reason says what cut the search short, or names what the model lacks.
	Reason string `json:"reason,omitempty"`
	// Assumptions names those that a verified verdict needed.
	Assumptions []string `json:"assumptions,omitempty"`
	// Outcomes lists the distinct final values, when they were asked for.
	Outcomes []Outcome `json:"outcomes,omitempty"`
}

// Outcome maps each variable or buffer that a launch wrote to its final value.
type Outcome map[string]string

// Run is a schedule that can be replayed on the code and launch that it was recorded from.
type Run struct {
	Code    string   `json:"code"` // digest of the code object's loaded bytes
	Launch  string   `json:"launch"`
	Model   Model    `json:"model"`
	Choices []string `json:"choices"`
}

// Model holds the settings of the machine that a run depends on.
type Model struct {
	WarmCaches bool     `json:"warm_caches,omitempty"`
	Tearing    int      `json:"tearing,omitempty"`
	Without    []string `json:"without,omitempty"` // assumptions switched off
}
