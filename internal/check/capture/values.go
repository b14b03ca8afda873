package capture

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// buffer is an allocation with the name and the element that its launch file gives it.
type buffer struct {
	*memory.Allocation
	name    string
	element scalar
}

// scalar is a type of the launch language, such as f32.
type scalar struct {
	letter string
	size   int
}

func (s scalar) String() string { return fmt.Sprint(s.letter, 8*s.size) }

// scalarOf returns the type's own scalar, or else the widest unsigned one up to a limit that divides some bytes.
func scalarOf(t *codeobj.Type, size, limit int) scalar {
	if t != nil && slices.Contains([]uint64{1, 2, 4, 8}, t.Size) && size%int(t.Size) == 0 {
		switch {
		case t.Kind == codeobj.Signed:
			return scalar{"i", int(t.Size)}
		case t.Kind == codeobj.Float && t.Size >= 4:
			return scalar{"f", int(t.Size)}
		}
		limit = int(t.Size)
	}
	return scalar{"u", min(size&-size, limit)}
}

// format gives the exact value, unless it is a float that has no digits.
func (s scalar) format(data []byte) (text string, exact bool) {
	notation := map[string]memory.Notation{"i": memory.Signed, "f": memory.Float}[s.letter]
	text = memory.Element{Notation: notation}.Format(data)
	return text, s.letter != "f" || !strings.ContainsAny(text, "IN") && text != "-0"
}

func parameters(d *plan.Dispatch) []codeobj.Field {
	metadata, _ := d.Kernel.Metadata() // the dispatch was made from it
	if size := len(explicitArguments(d)); metadata.Arguments == nil && size > 0 {
		return wordsOf(size)
	}
	return launch.Parameters(d.Kernel, metadata)
}

// wordsOf describes the arguments of assembly that has no metadata.
func wordsOf(size int) (fields []codeobj.Field) {
	word := &codeobj.Type{Size: uint64(min(size&-size, 8))}
	for offset := uint64(0); offset < uint64(size); offset += word.Size {
		fields = append(fields, codeobj.Field{Offset: offset, Type: word})
	}
	return fields
}

// nameBuffers names and types each after the first parameter that points to it, or else as run does.
func (w *writer) nameBuffers() {
	taken := map[string]bool{eventsBuffer: true}
	add := func(a *memory.Allocation, wanted string, element *codeobj.Type) {
		if a == nil || w.buffers[a] != nil || w.inImage(a) {
			return
		}
		// A parameter that the code does not name is called "argument 1", which is no buffer's name.
		for _, otherwise := range []string{notInName.ReplaceAllString(a.Name, "_"), "buffer"} {
			if !launch.IsBufferName(wanted) {
				wanted = otherwise
			}
		}
		name := wanted
		for n := 2; taken[name]; n++ {
			name = fmt.Sprint(wanted, "_", n)
		}
		taken[name], w.buffers[a] = true, &buffer{a, name, scalarOf(element, len(a.Bytes)|w.copiedBounds(a), 4)}
	}
	for _, s := range w.steps {
		if s.dispatch == nil {
			continue
		}
		for _, p := range parameters(s.dispatch) {
			if p.Type.Kind == codeobj.Pointer && p.Type.Size == 8 {
				add(pointee(&w.space, le.Uint64(s.dispatch.Arguments[p.Offset:])), p.Name, p.Type.Elem)
			}
		}
	}
	for _, a := range w.group.buffers() {
		add(a, "", nil)
	}
}

// copiedBounds is a multiple of just those powers of two at which all the copies to an allocation start and end.
func (w *writer) copiedBounds(a *memory.Allocation) (bounds int) {
	for _, s := range w.steps {
		if s.dispatch == nil && a.Holds(s.write.Addr, 1) {
			bounds |= int(s.write.Addr-a.Base) | len(s.write.Bytes)
		}
	}
	return bounds
}

func (w *writer) describeBuffer(b *buffer) {
	value := ""
	if len(bytes.Trim(b.Bytes, "\x00")) > 0 {
		value = ", value = " + w.contents(b.element, b.Bytes, b.name)
	}
	w.line(`%s = { type = "%s[%d]", kind = "%s", home = %d, address = %#x%s }`, b.name, b.element, len(b.Bytes)/b.element.size, b.Kind, b.Home, b.Base, value)
}

// contents lists a few values, and leaves more to a file.
func (w *writer) contents(element scalar, data []byte, name string) string {
	const mostListed = 16
	var values []string
	for one := range slices.Chunk(data, element.size) {
		text, exact := element.format(one)
		if values = append(values, text); !exact || len(values) > mostListed {
			return fmt.Sprintf(`'file("%s")'`, w.store(name, data))
		}
	}
	return `"{` + strings.Join(values, ", ") + `}"`
}

func (w *writer) copied(write plan.Write, name string) string {
	b := w.buffers[w.space.Find(write.Addr)]
	from := int(write.Addr-b.Base) / b.element.size
	return fmt.Sprintf(`write = "%s[%d:%d]", value = %s`, b.name, from, from+len(write.Bytes)/b.element.size, w.contents(b.element, write.Bytes, name))
}

func (w *writer) argument(t *codeobj.Type, data []byte) string {
	if len(data) == 0 {
		return "0"
	}
	element := scalarOf(t, len(data), 8)
	var values []string
	for one := range slices.Chunk(data, element.size) {
		text, exact := element.format(one)
		if !exact {
			return w.argument(&codeobj.Type{Size: t.Size}, data)
		}
		if element == (scalar{"u", 8}) {
			text = w.place(le.Uint64(one), text)
		}
		values = append(values, text)
	}
	switch {
	case len(values) > 1:
		return fmt.Sprintf("%s({%s})", element, strings.Join(values, ", "))
	case t.Kind == codeobj.Pointer || t.Kind == codeobj.Signed:
		return values[0]
	}
	return fmt.Sprintf("%s(%s)", element, values[0])
}

// place names what a pointer points to, if that is an element of a buffer.
func (w *writer) place(addr uint64, otherwise string) string {
	switch b := w.buffers[pointee(&w.space, addr)]; {
	case b == nil || int(addr-b.Base)%b.element.size != 0:
		return otherwise
	case addr == b.Base:
		return b.name
	default:
		return fmt.Sprintf("%s[%d]", b.name, int(addr-b.Base)/b.element.size)
	}
}
