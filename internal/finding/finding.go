// Package finding holds the results that every command produces and every format prints.
package finding

// Severity says how sure and how serious a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Kind is the stable name of a rule or of a failure.
type Kind string

// The failures that running a kernel can show. Audit and diff name their own kinds.
const (
	WaitHazard     Kind = "wait-hazard"
	BadAccess      Kind = "bad-access"
	Assertion      Kind = "assertion"
	Nondeterminism Kind = "nondeterminism"
	Hang           Kind = "hang"
	Stall          Kind = "stall"
	Livelock       Kind = "livelock"
	MissingAcquire Kind = "missing-acquire"

	Race             Kind = "race"
	UnwrittenRead    Kind = "unwritten-read"
	WaitState        Kind = "wait-state"
	BadBarrier       Kind = "bad-barrier"
	RefusedLaunch    Kind = "refused-launch"
	DivergentBarrier Kind = "divergent-barrier"
	MissingFence     Kind = "missing-fence"
	NothingAsserted  Kind = "nothing-asserted"
)

// Location is a line of the user's source. It is empty where the code has no line table.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Site is one instruction.
type Site struct {
	Function    string `json:"function"` // demangled
	Address     uint64 `json:"address"`
	Instruction string `json:"instruction,omitempty"`
}

// Finding is one problem on one target.
type Finding struct {
	Kind     Kind      `json:"kind"`
	Severity Severity  `json:"severity"`
	Target   string    `json:"target"`
	TargetID string    `json:"target_id,omitempty"`
	Input    string    `json:"input,omitempty"` // the file that the user named
	Message  string    `json:"message"`
	Cause    string    `json:"cause,omitempty"`
	Fix      string    `json:"fix"` // Remedies in words
	Remedies []Remedy  `json:"remedies,omitempty"`
	Proof    Proof     `json:"fix_proof,omitempty"`
	Patch    *Patch    `json:"patch,omitempty"`    // that carries out the remedies
	Attempts []Attempt `json:"attempts,omitempty"` // where the proof is Refuted
	Location Location  `json:"location"`
	Sites    []Site    `json:"sites"`
	Trace    []Step    `json:"trace,omitempty"`
	Run      *Run      `json:"run,omitempty"`
	Saved    string    `json:"saved,omitempty"`  // the file that holds Run
	Replay   string    `json:"replay,omitempty"` // the command that replays it
	Seed     *uint64   `json:"seed,omitempty"`   // under which a whole program shows it
}

// Step is one event of a failing run.
type Step struct {
	Actor    string   `json:"actor"` // "workgroup 1", "workgroup 0 wave 1", "host"
	Location Location `json:"location"`
	Site     Site     `json:"site"`
	Action   string   `json:"action"`           // "stores entry[1] = 42"
	Note     string   `json:"note,omitempty"`   // "stays dirty in the L2 of XCD 0"
	Misses   int      `json:"misses,omitempty"` // number, from 1, of the step whose write this read did not see
	Copies   []Copy   `json:"copies,omitempty"`
}

// Copy is what memory or one cache holds, after a step, of the variable that the step touched.
type Copy struct {
	Holder   string `json:"holder"` // "memory", "L1 of workgroup 1"
	Variable string `json:"variable"`
	Value    string `json:"value"`
	Stale    bool   `json:"stale,omitempty"`
	Dirty    bool   `json:"dirty,omitempty"`
}
