package report

import (
	"bufio"
	"fmt"
	"io"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Disassembly prints machine code in the layout of llvm-objdump -d.
type Disassembly struct {
	out       *bufio.Writer
	showLines bool
	object    *codeobj.Object
}

// NewDisassembly returns a printer, with or without source lines.
func NewDisassembly(w io.Writer, showLines bool) *Disassembly {
	return &Disassembly{out: bufio.NewWriterSize(w, 1<<16), showLines: showLines}
}

// Object starts the listing of a code object.
func (d *Disassembly) Object(o *codeobj.Object) {
	d.object = o
	fmt.Fprintf(d.out, "%s:\n\n", printable(o.String()))
}

// Function prints one function of that object.
func (d *Disassembly) Function(f *codeobj.Function, insts []isa.Inst) {
	fmt.Fprintf(d.out, "%016x <%s>:\n", f.Address, printable(f.Name()))
	var shown finding.Location
	for i := range insts {
		in := &insts[i]
		if d.showLines {
			if at := d.object.Location(in.Addr); at != shown && at.Line != 0 {
				fmt.Fprintf(d.out, "; %s\n", printable(position(at)))
				shown = at
			}
		}
		_, _ = d.out.Write(in.AppendListing(d.out.AvailableBuffer()))
	}
	fmt.Fprintln(d.out)
}

// Flush ends the listing, and returns the first error in writing it.
func (d *Disassembly) Flush() error { return d.out.Flush() }
