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

// causeScore counts the causes that print the weakened line, and those that print only a partner of it: an access
// whose order or scope it has changed, or two between which it has changed the fences or barriers.
type causeScore struct {
	lines, partners int
	// A cause that names two accesses at random shows how much of that is luck.
	guesses, lucky int
}

func (s causeScore) named() int { return s.lines + s.partners }

func (s causeScore) String() string {
	return fmt.Sprintf("%d causes print the weakened line and %d more a partner, as %d of %d random pairs of accesses would", s.lines, s.partners, s.lucky, s.guesses)
}

// add reports whether a finding names what a mutant has weakened.
func (s *causeScore) add(f finding.Finding, m mutant, weakened *codeobj.Kernel, original *codeobj.Object) bool {
	s.guess(m, weakened, original)
	prints := func(file string, line int) bool {
		return regexp.MustCompile(fmt.Sprintf(`\b%s:%d\b`, regexp.QuoteMeta(filepath.Base(file)), line)).MatchString(f.Message + "\n" + f.Cause)
	}
	if prints(m.Path, m.line) {
		s.lines++
		return true
	}
	var named []uint64
	for _, r := range f.Remedies {
		for _, p := range []finding.Place{r.At, r.Other} {
			if p.Address != 0 && prints(p.File, p.Line) {
				named = append(named, p.Address)
			}
		}
	}
	if !holdsPartner(named, weakened.Object, original) {
		return false
	}
	s.partners++
	return true
}

func (s *causeScore) guess(m mutant, weakened *codeobj.Kernel, original *codeobj.Object) {
	const guesses = 10
	code := isa.NewDecoder(original.Target, weakened.WaveSize()).Append(nil, weakened.Code, weakened.Address)
	accesses := slices.DeleteFunc(code, func(in isa.Inst) bool { return weakened.Object.Origin(in.Addr) == nil })
	random := rand.New(rand.NewPCG(uint64(s.guesses), 0))
	for range guesses {
		pair := []uint64{accesses[random.IntN(len(accesses))].Addr, accesses[random.IntN(len(accesses))].Addr}
		frames := slices.Concat(framesAt(weakened.Object, pair[0]), framesAt(weakened.Object, pair[1]))
		leadsThere := slices.ContainsFunc(frames, func(f codeobj.Frame) bool { return f.File == m.Path && f.Line == m.line })
		if s.guesses++; leadsThere || holdsPartner(pair, weakened.Object, original) {
			s.lucky++
		}
	}
}

func holdsPartner(named []uint64, weakened, original *codeobj.Object) bool {
	for _, address := range named {
		for _, other := range named {
			if !slices.Contains(orderings(original, weakened, address, other), ordering(weakened, address, other)) {
				return true
			}
		}
	}
	return false
}

// ordering says what the source asks of an access, and puts between it and another. The accesses on either side of
// a weakened fence or barrier are its partners.
func ordering(o *codeobj.Object, address, other uint64) string {
	a, b := o.Origin(address), o.Origin(other)
	switch {
	case a == nil:
		all := instructions(o)
		in := all[slices.IndexFunc(all, func(in isa.Inst) bool { return in.Addr == address })]
		return fmt.Sprint(in.Op.Mnemonic, access.Of(o.Target, &in).Scope)
	case b == nil || a == b:
		return fmt.Sprint(a.Operation)
	}
	var fences []string
	for _, f := range codeobj.FencesBetween(a, b) {
		fences = append(fences, fmt.Sprint(f))
	}
	slices.Sort(fences)
	return fmt.Sprint(a.Operation, a.LeadsTo(b), fences)
}

// orderings is ordering for the original's instructions that come from the same lines as two of a mutant's.
func orderings(original, weakened *codeobj.Object, address, other uint64) (all []string) {
	twins := func(address uint64) (found []uint64) {
		wanted := framesAt(weakened, address)
		for _, in := range instructions(original) {
			sameKind := (original.Origin(in.Addr) == nil) == (weakened.Origin(address) == nil)
			if sameKind && slices.EqualFunc(framesAt(original, in.Addr), wanted, func(a, b codeobj.Frame) bool { return a.Location == b.Location }) {
				found = append(found, in.Addr)
			}
		}
		return found
	}
	others := twins(other)
	for _, a := range twins(address) {
		for _, b := range others {
			all = append(all, ordering(original, a, b))
		}
	}
	if all == nil { // nothing can be said
		return []string{ordering(weakened, address, other)}
	}
	return all
}
