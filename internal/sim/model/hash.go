package model

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

var ldsSeed = maphash.MakeSeed()

// Hash returns a key that is equal for states that behave alike, and another that also tells which workgroup
// and which wave plays which part. A state must be hashed before goroutines share it.
func (st *Stepper) Hash(s *State) (key, identity uint64) {
	key = st.Policy.HashOutside(s)
	for i := range s.Work {
		key = st.hashStream(key, &s.Work[i])
	}
	for _, l2 := range s.L2s {
		key = Mix(key, st.hashCaches(&l2.CachedLines))
	}
	if f := s.Fault; f != nil {
		key = Mix(key, maphash.String(ldsSeed, string(f.Kind)))
	}
	identity = key
	for i := range s.Work {
		c := &s.Work[i]
		for _, id := range c.waiting {
			own := Mix(uint64(c.ID), uint64(id)<<8)
			if identity += own; st.Policy.Interchangeable(&unstarted) {
				own = c.Kernel().startHashes()[id]
			}
			key += own
		}
	}
	for _, g := range s.Workgroups {
		own := Mix(st.hashGroup(g), uint64(g.ID))
		identity += own
		if st.Policy.Interchangeable(g) {
			own = g.anonymousHash
		}
		key += own
	}
	return key, identity
}

// unstarted stands for a workgroup that waits for a slot.
var unstarted Group

// hashStarts gives equal hashes to the workgroups whose waves start alike.
func (k *Kernel) hashStarts() []uint64 {
	hashes := make([]uint64, k.Groups)
	for id := range hashes {
		hashes[id] = uint64(k.Stream)
		for index := range k.GroupWaves {
			registers := k.newWave(id, index)
			hashes[id] = Mix(hashes[id], registers.Hash())
			registers.Release()
		}
	}
	return hashes
}

// MemoryHash is equal for states whose memory is.
func (s *State) MemoryHash() uint64 { return s.memory.Hash() }

// WaveHash is equal for steps whose waves are in the same state, and get the same bytes.
func (st *Stepper) WaveHash(s *State, step *Step) uint64 {
	return Mix(st.HashWave(s.Workgroups[step.group].Waves[step.Wave]), step.Value)
}

// HashGroupWith hashes the workgroup at an index as if one of its waves had registers with another hash.
func (st *Stepper) HashGroupWith(s *State, group, wave int, registers uint64) uint64 {
	st.state = st.Fork(s)
	defer func() { st.state = nil }()
	g := st.OwnGroup(group)
	st.ownWave(g, wave).registersHash = registers | 1
	return st.hashGroup(g)
}

func (st *Stepper) hashStream(h uint64, c *Stream) uint64 {
	h = Mix(Mix(h, uint64(c.ID)), uint64(len(c.Operations))<<32|uint64(c.Started))
	for _, p := range c.units {
		h = Mix(h, p.offset)
	}
	if c.idle != nil {
		h = Mix(h, st.hashCaches(c.idle))
	}
	return h
}

// hashCaches sums its parts, because the order in which lines arrived has no meaning.
func (st *Stepper) hashCaches(c *CachedLines) (sum uint64) {
	for i := range c.Copies {
		held := &c.Copies[i]
		h := Mix(held.Addr, uint64(held.Level)<<8|uint64(uint8(held.Wave)))
		loaded := st.loadedBytes(held.CopyKey, held.Line)
		for _, version := range held.versions {
			h = version.hash(h, loaded)
		}
		sum += h
	}
	for _, d := range c.Dirty {
		h := d.hash(d.Addr)
		for _, w := range d.writes {
			h = w.hash(h)
		}
		sum += h
	}
	return sum
}

func (w *Write) hash(h uint64) uint64 {
	return w.Contents.hash(Mix(Mix(h, w.Bytes[0]), w.Bytes[1]), w.Bytes)
}

func (st *Stepper) hashGroup(g *Group) uint64 {
	if g.hash != 0 {
		return g.hash
	}
	h := Mix(uint64(g.Kernel.Stream)+st.Policy.HashNotes(g), st.hashCaches(&g.CachedLines))
	if !g.Drained() && len(g.LDS) > 0 {
		if g.ldsHash == 0 {
			g.ldsHash = maphash.Bytes(ldsSeed, g.LDS)
		}
		h = Mix(h, g.ldsHash)
	}
	inAnyOrder := h
	for _, w := range g.Waves {
		h, inAnyOrder = Mix(h, st.HashWave(w)), inAnyOrder+w.hash
		if g.lastRank != 0 {
			h = g.hashRanks(h, w)
		}
	}
	g.hash, g.anonymousHash = h|1, h|1
	if len(g.Waves) > 1 && len(g.Copies) == 0 && st.Policy.InterchangeableWaves(g) && !g.hasRanks() {
		g.anonymousHash = Mix(0, inAnyOrder)
	}
	return g.hash
}

func (g *Group) hasRanks() bool {
	return g.lastRank != 0 && slices.ContainsFunc(g.Waves, func(w *Wavefront) bool {
		return slices.ContainsFunc(w.Queue, func(r Request) bool { return r.rank != 0 })
	})
}

// hashRanks hashes the order that ranks stand for, since the numbers themselves only grow.
func (g *Group) hashRanks(h uint64, w *Wavefront) uint64 {
	for i, r := range w.Queue {
		if r.rank == 0 {
			continue
		}
		h = Mix(h, uint64(i))
		for _, other := range g.Waves {
			for j, q := range other.Queue {
				if other != w && q.precedes(r) && (q.Line == r.Line || q.Path == ScalarPath) {
					h = Mix(h, uint64(other.Index)<<32|uint64(j))
				}
			}
		}
	}
	return h
}

// HashWave is equal for waves that behave alike.
func (st *Stepper) HashWave(w *Wavefront) uint64 {
	if w.hash != 0 {
		return w.hash
	}
	if w.Registers != nil && w.registersHash == 0 {
		w.registersHash = st.Policy.HashRegisters(w.Registers)
	}
	w.hash = Mix(w.HashApartFromRegisters(), w.registersHash*flag(w.Registers != nil)) | 1
	return w.hash
}

// HashApartFromRegisters is equal for waves that stand at one instruction, with the same requests outstanding.
func (w *Wavefront) HashApartFromRegisters() uint64 {
	h := uint64(w.status)<<2 | flag(w.Signalled)<<1 | flag(w.Admitted)
	if w.Registers != nil {
		h |= w.Registers.Next().Addr << 8
	}
	for i := range w.flights {
		f := &w.flights[i]
		h = Mix(Mix(h, f.instr.Addr<<32|uint64(f.pending)<<16|uint64(f.counter)<<8|uint64(f.age)), f.lanes)
	}
	for i, r := range w.Queue {
		sameInstruction := i > 0 && w.Queue[i-1].Serial == r.Serial
		h = Mix(h, r.hash+flag(sameInstruction))
	}
	return h
}

func hashOperands(r *wave.Request) uint64 {
	in := r.Instr
	h := Mix(Mix(in.Addr, r.Global), r.LDS)
	for lane := range members(r.Global | r.LDS) {
		for part := range r.Parts {
			h = Mix(h, r.Addr[part][lane])
		}
		if size := r.BytesOf(lane); size != r.Bytes {
			h = Mix(h, uint64(size))
		}
		if in.Has(isa.LDSDirect) {
			h = Mix(h, uint64(r.ToLDS[lane]))
		}
		if in.Op.Class != isa.Load {
			h = hashData(h, r.Lane(lane))
		}
	}
	return Mix(h, r.Lanes) | 1<<63
}

func hashData(h uint64, data []byte) uint64 {
	for len(data) > 0 {
		var chunk [8]byte
		data = data[copy(chunk[:], data):]
		h = Mix(h, binary.LittleEndian.Uint64(chunk[:]))
	}
	return h
}
