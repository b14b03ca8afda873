package codeobj

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// Place returns the instruction at an address as a remedy names it. what is a noun, such as "store".
func (o *Object) Place(address uint64, what string) finding.Place {
	p := finding.Place{Location: o.Location(address), Address: address, What: what}
	frames := o.Frames(address)
	// The IR knows better where an instruction of a clause comes from.
	if origin := o.Origin(address); origin != nil {
		frames, p.Location = origin.Frames, cmp.Or(OwnLine(origin.Frames), p.Location)
	}
	if i := slices.IndexFunc(frames, func(f Frame) bool { return f.Location == p.Location }); i >= 0 {
		p.Column = frames[i].Column
	}
	return p
}
