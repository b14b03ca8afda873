package wave

import (
	"errors"
	"fmt"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// The address space of a test launch: one block, which holds the arguments, the caller's data and the object.
const (
	memoryBase    = 0x7f12_ffff_0000 // the data straddles a multiple of 2^32
	kernargOffset = 0
	dataOffset    = 0x1000
	ldsBytes      = 64 << 10
)

var errTrap = errors.New("trap")

// launch runs one workgroup on memory that has no caches. Its kernel takes a pointer to data.
type launch struct {
	program           *Program
	memory, data, lds []byte
	request           Request
	executed          int
	// beforeStep, if set, sees every instruction, and may replace the wave.
	beforeStep func(*Wave) *Wave
}

func newLaunch(t testing.TB, o *codeobj.Object, dataBytes int) *launch {
	t.Helper()
	codeOffset := (dataOffset + dataBytes + 0xfff) &^ 0xfff
	image, err := o.Load(memoryBase + uint64(codeOffset))
	if err != nil {
		t.Fatal(err)
	}
	l := &launch{
		program: NewProgram(o, memoryBase+uint64(codeOffset), o.Kernels[0].WaveSize()),
		memory:  append(make([]byte, codeOffset), image...), lds: make([]byte, ldsBytes),
	}
	l.data = l.memory[dataOffset:][:dataBytes]
	le.PutUint64(l.memory[kernargOffset:], memoryBase+dataOffset)
	return l
}

func (l *launch) waves(k *codeobj.Kernel, group, size [3]uint32) (waves []*Wave) {
	start := Start{Kernel: k, Kernarg: memoryBase + kernargOffset, Arguments: l.memory[kernargOffset:dataOffset], Group: group, Size: size}
	for ; start.Index*k.WaveSize() < start.threads(); start.Index++ {
		waves = append(waves, New(l.program, &start))
	}
	return waves
}

// run takes each wave to its next barrier in turn, until all have ended.
func (l *launch) run(waves []*Wave) error {
	for running := true; running; {
		running = false
		for i := range waves {
			var err error
			if waves[i], err = l.runToBarrier(waves[i]); err != nil {
				return fmt.Errorf("%#x: %v: %w", waves[i].Next().Addr, waves[i].Next(), err)
			}
			running = running || waves[i].Next().Class != End
		}
	}
	return nil
}

const maxInstructions = 1 << 30

func (l *launch) runToBarrier(w *Wave) (*Wave, error) {
	for l.executed < maxInstructions {
		if l.beforeStep != nil {
			w = l.beforeStep(w)
		} else {
			x := w.borrowALU()
			ran, err := w.RunCompute((*Workspace)(x), 1000, nil)
			x.release()
			if l.executed += ran; err != nil {
				return w, err
			}
		}
		class := w.Next().Class
		if class == End {
			return w, nil
		}
		if err := l.step(w); err != nil || class == Barrier || class == BarrierSignal {
			return w, err
		}
	}
	return w, errors.New("the wave does not end")
}

func (l *launch) step(w *Wave) error {
	l.executed++
	in, r := w.Next(), &l.request
	if in.Class == Trap {
		return errTrap
	}
	if in.Class != Memory {
		return w.Execute(in)
	}
	if err := w.Prepare(in, r); err != nil {
		return err
	}
	if err := w.Issue(r); err != nil {
		return err
	}
	if r.Global == r.Lanes && l.performWhole(w, memoryBase, l.memory) || r.LDS == r.Lanes && l.performWhole(w, 0, l.lds) {
		return nil
	}
	if err := l.perform(r); err != nil {
		return err
	}
	if in.Returns() {
		w.Deliver(r, r.Global|r.LDS)
	}
	return nil
}

func (l *launch) performWhole(w *Wave, base uint64, memory []byte) (done bool) {
	switch r := &l.request; {
	case !r.IsPlain() || !r.Within(base, len(memory)):
		return false
	case r.Instr.Op.Class == isa.Load:
		w.Load(r, base, memory)
	default:
		r.Store(base, memory)
	}
	return true
}

func (l *launch) perform(r *Request) error {
	return errors.Join(l.performIn(r, r.Global, l.memory, memoryBase), l.performIn(r, r.LDS, l.lds, 0))
}

func (l *launch) performIn(r *Request, lanes uint64, space []byte, base uint64) error {
	size, class := r.Bytes, r.Instr.Op.Class
	plain := class != isa.Atomic && !r.Instr.Has(isa.LDSDirect)
	if lo, hi := span(lanes); r.Contiguous && plain {
		lanes, size = lanes&-lanes, size*int(hi-lo)
	}
	for part := range r.Parts {
		addresses, data, stride := &r.Addr[part], r.Data[min(part*size, len(r.Data)):], r.stride
		for lane := range setBits(lanes) {
			offset, at := addresses[lane]-base, int(lane)*stride
			if r.cut != 0 {
				size = r.BytesOf(int(lane))
			}
			switch {
			case offset > uint64(len(space)-size):
				return fmt.Errorf("lane %d accesses %#x", lane, addresses[lane])
			case size != 4 || !plain:
				l.transfer(r, int(lane), data[at:at+size], space[offset:][:size])
			case class == isa.Load:
				*(*[4]byte)(data[at : at+4]) = [4]byte(space[offset : offset+4])
			default:
				*(*[4]byte)(space[offset : offset+4]) = [4]byte(data[at : at+4])
			}
		}
	}
	return nil
}

func (l *launch) transfer(r *Request, lane int, data, memory []byte) {
	switch {
	case r.Instr.Has(isa.LDSDirect):
		r.DeliverToLDS(l.lds, lane, 0, memory)
	case r.Instr.Op.Class == isa.Load:
		copy(data, memory)
	case r.Instr.Op.Class == isa.Store:
		copy(memory, data)
	default:
		var old [8]byte
		copy(old[:], memory)
		r.Atomic(lane, memory)
		copy(data, old[:])
	}
}
