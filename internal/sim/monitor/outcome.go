package monitor

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Pages holds memory as a run has left it, by the address of each 4 KiB from the start of an allocation.
// A page that it lacks is as the allocation holds it.
type Pages map[uint64][]byte

// PagesOf reads the outputs of a plan. The rest of memory is as the allocations hold it.
func PagesOf(space *memory.Map, outputs []plan.Range, read func(address uint64, into []byte)) Pages {
	pages := Pages{}
	for _, r := range outputs {
		a, end := space.Find(r.Addr), r.Addr+uint64(r.Size)
		for page := r.Addr - (r.Addr-a.Base)%pageBytes; page < end; page += pageBytes {
			pages[page] = bytes.Clone(pages.at(a, page))
			from := max(page, r.Addr)
			read(from, pages[page][from-page:min(page+pageBytes, end)-page])
		}
	}
	return pages
}

func (p Pages) at(a *memory.Allocation, page uint64) []byte {
	if held, ok := p[page]; ok {
		return held
	}
	return a.Bytes[page-a.Base : min(page+pageBytes, a.End())-a.Base]
}

// scalar returns the bytes of an element, as far as they lie in its first page.
func (p Pages) scalar(a *memory.Allocation, e memory.Element) []byte {
	rest := p.at(a, a.Base+e.Offset&^(pageBytes-1))[e.Offset%pageBytes:]
	return rest[:min(e.Size, len(rest))]
}

// Outcome is what became of one run.
type Outcome struct {
	Failure      string // such as "the kernel hangs"; empty if it ran to its end
	Memory       Pages
	Instructions uint64
}

// The failures of a run that has no fault.
const (
	Hangs       = "the kernel hangs"
	RunsOn      = "the kernel runs many times as long"
	Interrupted = "the run was interrupted"
)

// DescribeFault gives the failure of a run in which a wave has a fault, and nothing for nil.
func DescribeFault(f *model.Fault) string {
	if f == nil {
		return ""
	}
	at := PartyAt("", f.Actor.Dispatch.Kernel.Object, &f.Instr.Inst).Place
	switch f.Kind {
	case finding.BadAccess:
		return fmt.Sprintf("%s is a bad access", at)
	case finding.Assertion:
		at.What = "assertion"
	default:
		at.What = "instruction"
	}
	return fmt.Sprintf("%s fails", at)
}

// difference is a byte that two runs leave differently.
type difference struct {
	allocation *memory.Allocation
	page       uint64
	offset     int
}

func (d difference) in(p Pages) byte { return p.at(d.allocation, d.page)[d.offset] }

// differences yields them by rising address.
func differences(space *memory.Map, one, other Pages) func(yield func(difference) bool) {
	return func(yield func(difference) bool) {
		pages := slices.AppendSeq(slices.Collect(maps.Keys(one)), maps.Keys(other))
		slices.Sort(pages)
		for _, page := range slices.Compact(pages) {
			a := space.Find(page)
			if a == nil || bytes.Equal(one.at(a, page), other.at(a, page)) {
				continue
			}
			others := other.at(a, page)
			for offset, b := range one.at(a, page) {
				if b != others[offset] && !yield(difference{a, page, offset}) {
					return
				}
			}
		}
	}
}

// isSignOfZero reports whether two runs leave a float as 0 and as -0, which are one result.
func (d difference) isSignOfZero(one, other Pages) bool {
	const signBit = 0x80
	if d.in(one)|d.in(other) != signBit {
		return false
	}
	e := d.allocation.ElementAt(d.page + uint64(d.offset))
	isZero := func(p Pages) bool {
		value := p.scalar(d.allocation, e)
		return value[len(value)-1]&^signBit == 0 && len(bytes.Trim(value[:len(value)-1], "\x00")) == 0
	}
	return e.Notation == memory.Float && isZero(one) && isZero(other)
}

const widestScalar = 8

// describeChange says how a second run differs from the first in the bytes that count. It is empty if it does not.
func describeChange(space *memory.Map, first, second *Outcome, counts func(difference) bool) (change string) {
	if second.Failure != "" {
		return second.Failure
	}
	changed := 0
	for d := range differences(space, first.Memory, second.Memory) {
		if !counts(d) || d.isSignOfZero(first.Memory, second.Memory) {
			continue
		}
		if changed++; changed == 1 {
			e := d.allocation.ElementAt(d.page + uint64(d.offset))
			change = fmt.Sprintf("%s ends as %s instead of %s", e.Name, e.Format(second.Memory.scalar(d.allocation, e)), e.Format(first.Memory.scalar(d.allocation, e)))
		}
	}
	if changed > widestScalar {
		change += fmt.Sprintf(", and %d bytes differ in all", changed)
	}
	return change
}
