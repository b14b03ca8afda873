package finding

// Proof says what became of a finding's advice when it was tried. It is empty where there was no source to try it on.
type Proof string

// The proofs.
const (
	// Proved advice has a patch, with which the launch is verified on every target that was checked.
	Proved Proof = "verified"
	// Sampled advice has a patch with which no run failed, although not all were searched.
	Sampled Proof = "no-bug-found"
	// Refuted advice left a failure, so the finding gives none.
	Refuted Proof = "refuted"
	// Untried advice is no edit that wavecheck can make, or the budget ran out.
	Untried Proof = "untried"
)

// Patch is a change to the source that has been built and checked.
type Patch struct {
	Diff  string `json:"diff"`
	Edits []Edit `json:"edits"`
	// Adds gives, for each target ID, the synchronising instructions that come and go: "+1 buffer_wbl2 sc1".
	Adds map[string][]string `json:"adds"`
}

// Edit replaces whole lines, from its location on.
type Edit struct {
	Location
	Removed int    `json:"removed"` // lines
	Text    string `json:"text"`
}

// Attempt is an edit that did not help, or a remedy that gave no edit.
type Attempt struct {
	What   string `json:"what"`
	Result string `json:"result"`
}
