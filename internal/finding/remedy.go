package finding

import (
	"fmt"
	"slices"
	"strings"
)

// Remedy is one change that helps to remove a finding. Code acts on the value, and never on its words.
type Remedy struct {
	Action  Action `json:"action"`
	At      Place  `json:"at,omitzero"`       // what to change
	Other   Place  `json:"other,omitzero"`    // the access that it must be ordered with
	Scope   string `json:"scope,omitempty"`   // "workgroup", "agent" or "system"
	Subject string `json:"subject,omitempty"` // the variable, call or instruction that the action names
	Count   int    `json:"count,omitempty"`
}

// Place is an operation in the user's source.
type Place struct {
	Location
	Column  int    `json:"column,omitempty"`
	Address uint64 `json:"address,omitempty"` // of its instruction
	What    string `json:"what,omitempty"`    // "load", "store", "atomic", "barrier", or a HIP call
}

// String gives a phrase such as "the store at ring.hip:14".
func (p Place) String() string { return fmt.Sprintf("the %s at %s", p.What, p.where()) }

func (p Place) where() string {
	if p.File == "" {
		return fmt.Sprintf("%#x", p.Address)
	}
	return fmt.Sprintf("%s:%d", p.File[strings.LastIndexAny(p.File, `/\`)+1:], p.Line)
}

// Action is the stable name of a kind of remedy. The files remedy_*.go define and word them all.
type Action string

var wordings = map[Action]func(Remedy) string{}

func define(name Action, word func(Remedy) string) Action {
	wordings[name] = word
	return name
}

// String words the remedy. One that a later release has stored is shown by its name.
func (r Remedy) String() string {
	if word := wordings[r.Action]; word != nil {
		return word(r)
	}
	return string(r.Action)
}

// Advises reports whether one of a finding's remedies has an action.
func (f *Finding) Advises(action Action) bool {
	return slices.ContainsFunc(f.Remedies, func(r Remedy) bool { return r.Action == action })
}

// Advise replaces a finding's remedies, all of which are needed together.
func (f *Finding) Advise(remedies ...Remedy) {
	words := make([]string, len(remedies))
	for i, r := range remedies {
		words[i] = r.String()
	}
	f.Remedies, f.Fix = remedies, strings.Join(words, ", and ")
}
