// Package launch says what to run: grids, arguments, allocations and devices, from comments, flags or a file.
package launch

import (
	"fmt"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/load/input"
)

// Spec is one launch as the user wrote it.
type Spec struct {
	at          finding.Location
	wanted      string          // the kernel setting
	kernel      *codeobj.Kernel // set once the spec is bound to a code object
	variant     string
	deviceCount int
	defaults    shape
	outputs     []place
	declared    []buffer
	initial     []assignment
	steps       []step
	expected    []assignment
	images      []image
	triton      input.TritonKernel // with no name for any other kernel
}

type buffer struct {
	name     string
	typeName string
	count    []string // factors; nil for a single element
	contents value    // nil for zeros
	home     int
	kind     target.MemoryKind
	address  uint64 // 0 to choose one
	at       finding.Location
}

type assignment struct {
	place place
	value value
	at    finding.Location
}

// step is one operation of a stream. A launch has a kernel, a device and a shape; the other verbs have an assignment.
type step struct {
	verb   string
	stream string
	kernel string // empty for the spec's own
	device int
	shape  shape
	assignment
}

// Name is the kernel's name, followed by the case if there is one.
func (s *Spec) Name() string {
	if s.variant == "" {
		return s.kernel.ShortName()
	}
	return s.kernel.ShortName() + "/" + s.variant
}

func join(places []place) string {
	names := make([]string, len(places))
	for i, p := range places {
		names[i] = p.String()
	}
	return strings.Join(names, ", ")
}

// Kernel returns the kernel that the launch belongs to.
func (s *Spec) Kernel() *codeobj.Kernel { return s.kernel }

// String returns the settings and statements in a canonical form, with semicolons between them.
func (s *Spec) String() string {
	settings := s.defaults.words()
	if s.deviceCount > 1 {
		settings = append(settings, fmt.Sprint("devices=", s.deviceCount))
	}
	if s.outputs != nil {
		settings = append(settings, "outputs=("+join(s.outputs)+")")
	}
	var lines []string
	if len(settings) > 0 {
		lines = append(lines, strings.Join(settings, " "))
	}
	for _, i := range s.images {
		lines = append(lines, i.String())
	}
	for _, b := range s.declared {
		lines = append(lines, b.String())
	}
	for _, a := range s.initial {
		lines = append(lines, "set "+a.String())
	}
	for _, st := range s.steps {
		lines = append(lines, st.String())
	}
	for _, a := range s.expected {
		lines = append(lines, "expect "+a.String())
	}
	return strings.Join(lines, "; ")
}

func (a assignment) String() string { return fmt.Sprintf("%s = %s", a.place, a.value) }

func (b buffer) String() string {
	text := "buffer " + b.name + " " + quote(b.typeName)
	if b.count != nil {
		text += "[" + strings.Join(b.count, "*") + "]"
	}
	if b.contents != nil {
		text += " = " + b.contents.String()
	}
	if b.home != 0 {
		text += " home=" + deviceText(b.home)
	}
	if b.address != 0 {
		text += fmt.Sprintf(" address=%#x", b.address)
	}
	if b.kind != target.Coarse {
		text += " kind=" + b.kind.String()
	}
	return text
}

func (s step) String() string {
	words := []string{s.verb}
	if s.verb != "launch" {
		words = append(words, s.assignment.String())
	}
	if s.kernel != "" {
		words = append(words, quote(s.kernel))
	}
	if s.device != 0 {
		words = append(words, "device="+deviceText(s.device))
	}
	words = append(words, s.shape.words()...)
	if s.stream != "" {
		words = append(words, "stream="+quote(s.stream))
	}
	return strings.Join(words, " ")
}
