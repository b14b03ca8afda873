package wave

// inPlace runs a simple instruction. If the active lanes have no gap, it computes straight into the registers.
func inPlace(parts []part) func(*alu, *Instr) error {
	p := &parts[0]
	return func(x *alu, in *Instr) error {
		exec := x.Exec()
		if !isRun(exec) || x.mode&modeIndexing != 0 {
			return x.runParts(in, parts)
		}
		x.lo, x.hi = span(exec)
		for i := range p.src {
			x.fetch(in, i, &p.src[i])
		}
		for word := range int(p.dst.words) {
			x.dst[word&1] = x.vector(p.dst.Operand, word)
		}
		if err := x.compute(in, p); err != nil {
			return err
		}
		x.storeFlags(p, exec)
		return nil
	}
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
	x.lo, x.hi = span(lanes)
	for n := range parts {
		p := &parts[n]
		for i := range p.src {
			if i == 0 && in.shuffle.lanes != nil {
				lanes = x.fetchShuffled(in, &p.src[0])
			} else {
				x.fetch(in, i, &p.src[i])
			}
		}
		x.dst = pair{&x.results[n][0], &x.results[n][1]}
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

func (x *alu) compute(in *Instr, p *part) error {
	x.part = p
	switch {
	case p.traits&onReals != 0:
		return x.computeReals(in, p)
	case p.clamp && p.exact != nil:
		x.computeSaturated(p)
	default:
		p.run(x)
	}
	return nil
}

func (x *alu) storeFlags(p *part, lanes uint64) {
	x.write(p.flags[0], x.flags&lanes)
	x.write(p.flags[1], x.flags&lanes)
}

// onOneLane runs an operation whose sources and result are scalar, whatever EXEC holds.
func onOneLane(p *part) func(*alu, *Instr) error {
	return func(x *alu, in *Instr) error {
		x.lo, x.hi = 0, 1
		for i := range p.src {
			x.fetch(in, i, &p.src[i])
		}
		x.dst[0] = &x.results[0][0]
		if err := x.compute(in, p); err != nil {
			return err
		}
		if p.result == laneBit {
			x.scc = x.flags&1 != 0
		} else {
			x.write(in.Dst[0], uint64(p.dst.adjust.apply(x.dst[0][0])))
		}
		return nil
	}
}
