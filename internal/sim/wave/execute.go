package wave

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// fewLanes is how many are computed faster one by one than by whole vectors.
const fewLanes = 4

// worksInPlace reports whether each part can put its result straight into its registers, before the next starts.
func worksInPlace(parts []part) bool {
	for n := range parts {
		to := &parts[n].dst
		if !to.isPlain() || n+1 < len(parts) && slices.ContainsFunc(parts[n+1].src, func(s source) bool { return s.Overlaps(to.Operand) }) {
			return false
		}
	}
	return true
}

// runInPlace runs such parts. If the active lanes have a gap, or end within a vector, it takes the way of runParts.
func (x *alu) runInPlace(in *Instr) error {
	w, exec := x.Wave, x.Exec()
	lo, hi := span(exec)
	if !isRun(exec) || w.mode&modeIndexing != 0 || (lo|hi)%simd.Width != 0 && hi-lo > fewLanes && in.parts[0].kernel != nil {
		return x.runParts(in, in.parts)
	}
	x.Lo, x.Hi = lo, hi
	for n := range in.parts {
		p := &in.parts[n]
		for i := range p.src {
			switch s := &p.src[i]; {
			case s.isPlain:
				w.point(&x.Src[i], s.register, s.words)
			case s.constant[0] != nil:
				x.Src[i] = s.constant
			default:
				x.fetch(in, i, s)
			}
		}
		if p.dst.words != 0 {
			w.point(&x.Dst, p.dst.register, p.dst.words)
		}
		if err := x.compute(in, p); err != nil {
			return err
		}
		if p.flags[0].File|p.flags[1].File != isa.None {
			x.storeFlags(p, exec)
		}
	}
	return nil
}

// runParts runs any instruction, by way of temporary rows.
func (x *alu) runParts(in *Instr, parts []part) error {
	if parts[0].indexed != 0 || x.mode&modeIndexing != 0 {
		return x.runIndexed(in, parts)
	}
	return x.runDirect(in, parts)
}

func (x *alu) runDirect(in *Instr, parts []part) error {
	lanes := x.Exec()
	if x.Lo, x.Hi = span(lanes); x.Hi-x.Lo > fewLanes {
		x.Lo, x.Hi = wholeVectors(x.Lo, x.Hi)
	}
	for n := range parts {
		p := &parts[n]
		for i := range p.src {
			if i == 0 && in.shuffle.lanes != nil {
				lanes = x.fetchShuffled(in, &p.src[0])
			} else {
				x.fetch(in, i, &p.src[i])
			}
		}
		x.Dst = simd.Pair{&x.results[n][0], &x.results[n][1]}
		if err := x.compute(in, p); err != nil {
			return err
		}
	}
	for n := range parts {
		x.store(&parts[n].dst, &x.results[n], lanes)
	}
	x.storeFlags(&parts[0], lanes)
	return nil
}

func (x *alu) compute(in *Instr, p *part) (err error) {
	lo := x.Lo
	if p.kernel != nil && (lo|x.Hi)%simd.Width == 0 && x.Hi != 0 && x.mode&p.modeMask == p.mode {
		if p.halves == 0 && p.kernel(&x.Operands) || p.halves != 0 && x.runOnHalves(p) {
			return nil
		}
	}
	switch x.part = p; {
	case p.traits&onReals != 0:
		err = x.computeReals(in, p)
	case p.clamp && p.exact != nil:
		x.computeSaturated(p)
	default:
		p.run(x)
	}
	x.Lo = lo // the kernel may have done some lanes
	return err
}

func (x *alu) storeFlags(p *part, lanes uint64) {
	x.write(p.flags[0], x.Flags&lanes)
	x.write(p.flags[1], x.Flags&lanes)
}

// onOneLane runs an operation whose sources and result are scalar, whatever EXEC holds.
func onOneLane(p *part) func(*alu, *Instr) error {
	return func(x *alu, in *Instr) error {
		x.Lo, x.Hi = 0, 1
		for i := range p.src {
			x.fetch(in, i, &p.src[i])
		}
		x.Dst[0] = &x.results[0][0]
		if err := x.compute(in, p); err != nil {
			return err
		}
		if p.result == laneBit {
			x.scc = x.Flags&1 != 0
		} else {
			x.write(in.Dst[0], uint64(p.dst.adjust.Apply(x.Dst[0][0])))
		}
		return nil
	}
}
