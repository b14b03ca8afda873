package explain

import (
	"bytes"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// assertion moves a failure from the runtime's __assert_fail to the assert, whose arguments give its text and
// its line even in code that has no line table.
func (x *explainer) assertion(f *model.Fault) {
	x.Message = "assertion fails"
	call, ok := f.Wave.FailedAssertion()
	if !ok {
		return
	}
	object := f.Actor.Dispatch.Kernel.Object
	x.Location = object.Location(call.Call)
	// The compiler drops an argument that is the same in every call, and the later ones move up.
	text, file := x.literal(call.Text), x.literal(call.File)
	if text != "" && (file != "" || x.Location.File == "") {
		x.Message = "assertion `" + text + "` fails"
	}
	if x.Location.File == "" && file != "" {
		x.Location = finding.Location{File: file, Line: call.Line}
	}
	if caller := object.FunctionAt(call.Call); caller != nil {
		x.Sites = []finding.Site{{Function: caller.Name(), Address: call.Call}}
	}
	x.failing = &finding.Step{
		Actor: x.Actor(f.Actor), Location: x.Location, Site: x.Sites[0], Action: plainActions[model.Failed], Note: fmt.Sprint("in lane ", call.Lane),
	}
}

// literal returns the string at an address in read-only memory, and nothing for any other address.
func (x *explainer) literal(addr uint64) string {
	a := x.Memory.Find(addr)
	if a == nil || !a.ReadOnly {
		return ""
	}
	text, _, _ := bytes.Cut(a.Bytes[addr-a.Base:], []byte{0})
	return string(text)
}
