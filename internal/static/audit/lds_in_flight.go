package audit

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

var ldsInFlight = &Rule{
	Name:  "lds-in-flight",
	Title: "A barrier is reached with LDS writes outstanding that another wave then reads",
	Reason: `A bare s_barrier lines the waves up but does not wait for their memory accesses, and on most GPUs
the compiler adds no wait for it. Another wave can then read LDS before the write arrives. A load
that goes straight into LDS needs a wait on the vector load counter.

It is a warning, since the code does not say which wave reads which word. It is a note if the write
seems to fill the next buffer of a pipeline.`,
	Fix:    "use __syncthreads, or a workgroup fence on each side of the barrier.",
	Target: "gfx942",
	Example: `__global__ void reverse(int *out) {
  __shared__ int cells[128];
  cells[threadIdx.x] = threadIdx.x;
  __builtin_amdgcn_s_barrier();
  out[threadIdx.x] = cells[127 - threadIdx.x];
}`,
	Corrected: `__global__ void reverse(int *out) {
  __shared__ int cells[128];
  cells[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = cells[127 - threadIdx.x];
}`,
	check: checkLDSInFlight,
}

func checkLDSInFlight(p *pass) {
	if !slices.ContainsFunc(p.Memory, p.arrives) {
		return
	}
	outstanding := map[int][]int{} // for each barrier
	for _, write := range p.Memory {
		if flight, ok := p.flightToLDS(write); ok {
			p.Follow(flight, func(i int) bool {
				if p.arrives(i) && !slices.Contains(outstanding[i], write) {
					outstanding[i] = append(outstanding[i], write)
				}
				return true
			})
		}
	}
	for barrier, writes := range outstanding {
		writes = slices.DeleteFunc(writes, func(i int) bool { return !p.Insts[i].Has(isa.LDSDirect) && !(p.Writes(i) && p.InLDS(i)) })
		p.Walk(func(read int) bool {
			if len(writes) > 0 && p.Reads(read) && p.InLDS(read) {
				for _, write := range writes {
					p.judgeExchange(write, barrier, read)
				}
			}
			return len(writes) > 0 && !p.arrives(read) && p.reported[barrier].severity != finding.Warning
		}, barrier)
	}
}

func (p *pass) arrives(i int) bool {
	class := p.Insts[i].Op.Class
	return class == isa.Barrier || class == isa.BarrierSignal
}

// flightToLDS returns the flight of an instruction that may write LDS.
func (p *pass) flightToLDS(i int) (flow.Flight, bool) {
	in := &p.Insts[i]
	if in.Has(isa.LDSDirect) && in.Op.Class == isa.Load {
		return p.FlightOf(i), true
	}
	mayReachLDS := in.Op.Space == isa.LDS && !in.Has(isa.GDS) || in.Op.Space == isa.Flat
	flight := p.FlightOf(i)
	flight.Counter = access.LDSCounter
	return flight, mayReachLDS && (in.Op.Class == isa.Store || in.Op.Class == isa.Atomic)
}

func (p *pass) judgeExchange(write, barrier, read int) {
	flight, _ := p.flightToLDS(write)
	d := diagnosis{
		severity: finding.Warning,
		message:  "a barrier is reached with an LDS write outstanding",
		cause:    "the barrier does not wait for the write, so another wave can read the old value after it",
		remedy:   p.await(finding.AwaitLDSWrite, flight),
	}
	const pipelined = "it may be meant to fill a buffer that is read later"
	if p.Insts[write].Has(isa.LDSDirect) {
		d.remedy.Action = finding.AwaitLoadToLDS
		if p.WaitsBefore(barrier, flight.Counter) || p.LoopOf(barrier) != nil && p.LoopOf(write) != nil && !p.Straight(write, barrier) {
			d = d.doubted(finding.Note, pipelined)
		}
		p.report(barrier, d)
		return
	}
	_, fixed := p.Distance(read, write)
	switch reaches, sure := p.mayMeet(write, barrier, read); {
	case p.Overlap(read, write) && p.Distinct(p.Address(write)), !reaches:
		return
	case !sure, fixed && p.inDifferentArrays(write, read):
		d = d.doubted(finding.Note, pipelined)
	}
	p.report(barrier, d)
}

// inDifferentArrays reports whether two accesses with the same index lie further apart than that index can reach.
// The access with that index that lies highest must still be inside the kernel's LDS.
func (p *pass) inDifferentArrays(write, read int) bool {
	highest, size := 0, 0
	for _, i := range p.near(write) {
		if bytes, fixed := p.Distance(i, write); fixed && p.Insts[i].Op.IsAccess() && p.Exec(i) == p.Exec(write) {
			highest = max(highest, bytes+int(int32(p.Address(write).Const)))
		}
	}
	if k := p.Source.Kernel; k != nil {
		size = int(k.LDSSize)
	}
	bytes, _ := p.Distance(read, write)
	return p.Exec(write) == p.Exec(read) && max(bytes, -bytes) >= max(size-highest, 4*p.WaveSize)
}

// mayMeet reports whether the bytes that any lanes write and read can overlap. It is not sure if a wave-wide
// value that changes from turn to turn, such as the number of a buffer, is in one address and not the other.
func (p *pass) mayMeet(write, barrier, read int) (reaches, sure bool) {
	split := func(i int) (uniform, varying flow.Sum) {
		address := p.Address(i)
		varying.Const = address.Const
		for _, t := range address.Terms {
			if p.Uniform(t.Value) {
				uniform.Terms = append(uniform.Terms, t)
			} else {
				varying.Terms = append(varying.Terms, t)
			}
		}
		return uniform, varying
	}
	writeBase, written := split(write)
	readBase, wanted := split(read)
	if _, same := writeBase.Distance(readBase); !same {
		l := p.LoopOf(barrier)
		return true, l == nil || !p.Contains(l, p.BlockOf(write)) || p.AddressVariation(l, write) != flow.Advancing
	}
	writeFrom, writeTo := p.extent(write, written)
	readFrom, readTo := p.extent(read, wanted)
	return writeFrom < readTo && readFrom < writeTo, true
}

// threadsThatFit returns the largest workgroup in which the accesses that every lane makes stay inside the kernel's LDS.
func (p *pass) threadsThatFit() int {
	if p.fittingThreads != 0 {
		return p.fittingThreads
	}
	p.fittingThreads = p.workgroupSize()
	for _, i := range p.Memory {
		if p.Source.Kernel == nil || p.Insts[i].Op.Space != isa.LDS || !p.Writes(i) || p.Lanes(i) != flow.All {
			continue
		}
		for threads := p.fittingThreads; threads > p.WaveSize; threads /= 2 {
			if _, last, ok := p.Range(p.Address(i), threads); ok && last < int64(p.Source.Kernel.LDSSize) {
				p.fittingThreads = threads
				break
			}
		}
	}
	return p.fittingThreads
}

// extent returns the bytes that access i can touch, given the part of its address that differs between lanes.
func (p *pass) extent(i int, varying flow.Sum) (from, to int64) {
	const allOfLDS = 1 << 32
	in := &p.Insts[i]
	from, to, bounded := p.Range(varying, p.threadsThatFit())
	if !bounded {
		return -allOfLDS, allOfLDS
	}
	if in.Op.TwoAddress {
		second := int64(in.Offset2 - in.Offset)
		from, to = from+min(second, 0), to+max(second, 0)
	}
	return from, to + int64(in.Op.Bytes)
}
