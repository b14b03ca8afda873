package finding

// Profile lists how one function synchronises, with the functions that it calls by name.
type Profile struct {
	Input     string         `json:"input"`
	Target    string         `json:"target"`
	TargetID  string         `json:"target_id"`
	Function  string         `json:"function"`
	Undecoded int            `json:"undecoded"`
	Accesses  []ProfileEntry `json:"accesses"`
}

// ProfileEntry is the copies of one synchronising access, or of a fence that belongs to none.
type ProfileEntry struct {
	AccessTraits
	Sites []Site `json:"sites"`
}

// AccessTraits is what the copies of an access have in common.
type AccessTraits struct {
	Location  Location `json:"location"`
	Operation string   `json:"operation"` // load, store, atomic add, ..., write-back, invalidate, barrier
	Object    string   `json:"object,omitempty"`
	Bytes     int      `json:"bytes,omitempty"`
	Scope     string   `json:"scope"`
	Order     string   `json:"order"`            // relaxed, acquire, release or acq_rel
	Policy    string   `json:"policy,omitempty"` // what it does with the caches
	Emulated  bool     `json:"emulated"`         // it is a compare-and-swap loop
	Polled    bool     `json:"polled"`
}
