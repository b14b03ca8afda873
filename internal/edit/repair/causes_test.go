package repair_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// causeScore counts the causes that print the weakened line, and those that print only a partner of it.
type causeScore struct {
	lines, partners int
	// The same advice about accesses that are picked at random shows how much of that could be luck.
	guesses, lucky int
}

func (s causeScore) named() int { return s.lines + s.partners }

func (s causeScore) String() string {
	return fmt.Sprintf("%d causes print the weakened line and %d more a partner, as %d of %d random guesses would", s.lines, s.partners, s.lucky, s.guesses)
}

// add reports whether a finding names what a mutant has weakened.
func (s *causeScore) add(f finding.Finding, m mutant, weakened *codeobj.Kernel, original *codeobj.Object) bool {
	c := comparison{original, weakened.Object}
	s.guess(f.Remedies, m, weakened, c)
	prints := func(at finding.Location) bool {
		return regexp.MustCompile(fmt.Sprintf(`\b%s:%d\b`, regexp.QuoteMeta(filepath.Base(at.File)), at.Line)).MatchString(f.Message + "\n" + f.Cause)
	}
	switch {
	case prints(finding.Location{File: m.Path, Line: m.line}):
		s.lines++
	case slices.ContainsFunc(f.Remedies, func(r finding.Remedy) bool { return r.At.Address != 0 && prints(r.At.Location) && c.isPartner(r) }):
		s.partners++
	default:
		return false
	}
	return true
}

func (s *causeScore) guess(remedies []finding.Remedy, m mutant, weakened *codeobj.Kernel, c comparison) {
	const guesses = 10
	code := isa.NewDecoder(c.original.Target, weakened.WaveSize()).Append(nil, weakened.Code, weakened.Address)
	accesses := slices.DeleteFunc(code, func(in isa.Inst) bool { return c.weakened.Origin(in.Addr) == nil })
	random := rand.New(rand.NewPCG(uint64(len(accesses)), uint64(m.line)))
	isLucky := func(r finding.Remedy) bool {
		r.At.Address, r.Other.Address = accesses[random.IntN(len(accesses))].Addr, accesses[random.IntN(len(accesses))].Addr
		return c.isPartner(r) || slices.ContainsFunc(framesAt(c.weakened, r.At.Address), func(f codeobj.Frame) bool { return f.File == m.Path && f.Line == m.line })
	}
	for range guesses {
		if s.guesses++; slices.ContainsFunc(remedies, isLucky) {
			s.lucky++
		}
	}
}

// comparison holds the code of a mutant beside that of its original.
type comparison struct{ original, weakened *codeobj.Object }

// isPartner reports whether the mutant has changed the very thing that a remedy asks for, at the remedy's place.
func (c comparison) isPartner(r finding.Remedy) bool {
	switch r.Action {
	case finding.AddBarrier:
		return c.differs(r.Other.Address, r.At.Address, barriersBetween)
	case finding.AddFence, finding.FenceBarrier, finding.ReleaseBeforeBarrier:
		return c.differs(r.Other.Address, r.At.Address, func(o *codeobj.Object, earlier, later uint64) string {
			a, b := o.Origin(earlier), o.Origin(later)
			if b == nil { // a barrier, on either side of the access
				return fencesBetween(a, nil) + fencesBetween(nil, a)
			}
			return operation(o, earlier) + operation(o, later) + fencesBetween(a, b)
		})
	}
	return c.differs(r.At.Address, r.At.Address, func(o *codeobj.Object, address, _ uint64) string {
		switch origin := o.Origin(address); {
		case origin == nil || origin.Order == codeobj.NotAtomic || r.Action == finding.WidenScope:
			return operation(o, address)
		case r.Action == finding.MakeRelease:
			return operation(o, address) + fencesBetween(nil, origin)
		case r.Action == finding.MakeAcquire:
			return operation(o, address) + fencesBetween(origin, nil)
		default:
			return operation(o, address) + fencesBetween(nil, origin) + fencesBetween(origin, nil)
		}
	})
}

// differs reports whether two instructions of the mutant have a property that none from the same lines had before.
func (c comparison) differs(one, other uint64, property func(o *codeobj.Object, one, other uint64) string) bool {
	ones, others := c.twins(one), c.twins(other)
	if ones == nil || others == nil {
		return false
	}
	now := property(c.weakened, one, other)
	for _, a := range ones {
		if slices.ContainsFunc(others, func(b uint64) bool { return property(c.original, a, b) == now }) {
			return false
		}
	}
	return true
}

func (c comparison) twins(address uint64) (found []uint64) {
	if address == 0 { // a remedy with no second place
		return nil
	}
	wanted, class := framesAt(c.weakened, address), instructionAt(c.weakened, address).Op.Class
	for _, in := range instructions(c.original) {
		if in.Op.Class == class && slices.EqualFunc(framesAt(c.original, in.Addr), wanted, func(a, b codeobj.Frame) bool { return a.Location == b.Location }) {
			found = append(found, in.Addr)
		}
	}
	return found
}

func instructionAt(o *codeobj.Object, address uint64) isa.Inst {
	f := o.FunctionAt(address)
	return isa.NewDecoder(o.Target, o.Kernels[0].WaveSize()).Append(nil, f.Code[address-f.Address:], address)[0]
}

// operation says what the source asks of an access, or else the scope of its instruction.
func operation(o *codeobj.Object, address uint64) string {
	if origin := o.Origin(address); origin != nil {
		return fmt.Sprint(origin.Operation)
	}
	return fmt.Sprint(access.Of(o.Target, new(instructionAt(o, address))).Scope)
}

func fencesBetween(earlier, later *codeobj.Origin) string {
	var fences []string
	for _, f := range codeobj.FencesBetween(earlier, later) {
		fences = append(fences, fmt.Sprint(f))
	}
	slices.Sort(fences)
	return fmt.Sprint(fences)
}

// barriersBetween says whether a barrier parts two accesses in the source, or else in the order of the code.
func barriersBetween(o *codeobj.Object, earlier, later uint64) string {
	if a, b := o.Origin(earlier), o.Origin(later); a != nil && b != nil {
		return fmt.Sprint(!a.LeadsTo(b))
	}
	return fmt.Sprint(slices.ContainsFunc(instructions(o), func(in isa.Inst) bool {
		return earlier < in.Addr && in.Addr < later && (in.Op.Class == isa.Barrier || in.Op.Class == isa.BarrierWait)
	}))
}
