package report

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// Disassembly prints machine code in the layout of llvm-objdump -d.
type Disassembly struct {
	Undecoded int // words, so far

	out       *bufio.Writer
	showLines bool
	code      flow.Func
}

// NewDisassembly returns a printer, with or without source lines.
func NewDisassembly(w io.Writer, showLines bool) *Disassembly {
	return &Disassembly{out: bufio.NewWriterSize(w, 1<<16), showLines: showLines}
}

// Write prints some functions of an object.
func (d *Disassembly) Write(ctx context.Context, o *codeobj.Object, functions []*codeobj.Function) error {
	fmt.Fprintf(d.out, "%s:\n\n", printable(o.String()))
	for _, f := range functions {
		if err := ctx.Err(); err != nil {
			return err
		}
		d.code.Load(o, f)
		d.Undecoded += d.code.Undecoded
		fmt.Fprintf(d.out, "%016x <%s>:\n", f.Address, printable(f.Name()))
		d.instructions()
		fmt.Fprintln(d.out)
	}
	return d.out.Flush()
}

func (d *Disassembly) instructions() {
	var shown finding.Location
	for i := range d.code.Insts {
		in := &d.code.Insts[i]
		if d.showLines {
			if at := d.code.Object.Location(in.Addr); at != shown && at.Line != 0 {
				fmt.Fprintf(d.out, "; %s\n", printable(position(at)))
				shown = at
			}
		}
		_, _ = d.out.Write(in.AppendListing(d.out.AvailableBuffer())) // Flush returns any error
	}
}
