package model

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

var ldsSeed = maphash.MakeSeed()

// Hash returns a key that is equal for states that behave alike, and another that also tells which workgroup
// plays which part. A state must be hashed before goroutines share it.
func (st *Stepper) Hash(s *State) (key, identity uint64) {
	key = s.memory.Hash()
	for i := range s.streams {
		key = st.hashStream(key, &s.streams[i])
	}
	for _, l2 := range s.l2s {
		key = mix(key, st.hashCaches(&l2.caches))
	}
	if f := s.Fault; f != nil {
		key = mix(key, maphash.String(ldsSeed, string(f.Kind)))
	}
	identity = key
	for _, g := range s.groups {
		own := mix(st.hashGroup(g), uint64(g.id))
		identity += own
		if st.reduction.Symmetry && !g.pinned {
			own = g.hash
		}
		key += own
	}
	return key, identity
}

// MemoryHash is equal for states whose memory is.
func (s *State) MemoryHash() uint64 { return s.memory.Hash() }

// WaveHash is equal for steps whose waves are in the same state, and get the same bytes.
func (s *State) WaveHash(step *Step) uint64 {
	return mix(s.groups[step.group].waves[step.Wave].hashed(), step.Value)
}

func (st *Stepper) hashStream(h uint64, c *stream) uint64 {
	h = mix(mix(h, uint64(c.id)), uint64(len(c.operations))<<32|uint64(c.started))
	for _, id := range c.waiting {
		h = mix(h, uint64(id))
	}
	for _, p := range c.units {
		h = mix(h, p.offset)
	}
	if c.idle != nil {
		h = mix(h, st.hashCaches(c.idle))
	}
	return h
}

// hashCaches sums its parts, because the order in which lines arrived has no meaning.
func (st *Stepper) hashCaches(c *caches) (sum uint64) {
	for i := range c.copies {
		held := &c.copies[i]
		h := mix(held.addr, uint64(held.level)<<8|uint64(uint8(held.wave)))
		loaded := st.loadedBytes(held.copyKey, held.line)
		for _, version := range held.versions {
			h = version.hash(h, loaded)
		}
		sum += h
	}
	for _, d := range c.dirty {
		h := d.hash(d.addr)
		for _, w := range d.writes {
			h = w.hash(h)
		}
		sum += h
	}
	return sum
}

func (w *write) hash(h uint64) uint64 {
	return w.contents.hash(mix(mix(h, w.bytes[0]), w.bytes[1]), w.bytes)
}

func (st *Stepper) hashGroup(g *group) uint64 {
	if g.hash != 0 {
		return g.hash
	}
	h := mix(uint64(g.kernel.stream), st.hashCaches(&g.caches))
	if !g.drained() && len(g.lds) > 0 {
		if g.ldsHash == 0 {
			g.ldsHash = maphash.Bytes(ldsSeed, g.lds)
		}
		h = mix(mix(h, g.ldsHash), g.epoch)
	}
	for _, w := range g.waves {
		h = mix(h, w.hashed())
		if g.lastRank != 0 {
			h = g.hashRanks(h, w)
		}
	}
	g.hash = h | 1
	return g.hash
}

// hashRanks hashes the order that ranks stand for, since the numbers themselves only grow.
func (g *group) hashRanks(h uint64, w *wavefront) uint64 {
	for i, r := range w.queue {
		if r.rank == 0 {
			continue
		}
		h = mix(h, uint64(i))
		for _, other := range g.waves {
			for j, q := range other.queue {
				if other != w && q.precedes(r) && (q.line == r.line || q.path == scalarPath) {
					h = mix(h, uint64(other.index)<<32|uint64(j))
				}
			}
		}
	}
	return h
}

func (w *wavefront) hashed() uint64 {
	if w.hash != 0 {
		return w.hash
	}
	h := uint64(w.status)<<2 | flag(w.signalled)<<1 | flag(w.admitted)
	if w.registers != nil {
		if w.registersHash == 0 {
			w.registersHash = w.registers.Hash()
		}
		h = mix(h, w.registersHash)
	}
	for i := range w.flights {
		f := &w.flights[i]
		h = mix(mix(h, f.instr.Addr<<32|uint64(f.pending)<<16|uint64(f.counter)<<8|uint64(f.age)), f.lanes)
	}
	for i, r := range w.queue {
		sameInstruction := i > 0 && w.queue[i-1].serial == r.serial
		h = mix(h, r.hash+flag(sameInstruction))
	}
	w.hash = h | 1
	return w.hash
}

func hashOperands(r *wave.Request) uint64 {
	in := r.Instr
	h := mix(mix(in.Addr, r.Global), r.LDS)
	for lane := range members(r.Global | r.LDS) {
		for part := range r.Parts {
			h = mix(h, r.Addr[part][lane])
		}
		if size := r.BytesOf(lane); size != r.Bytes {
			h = mix(h, uint64(size))
		}
		if in.Has(isa.LDSDirect) {
			h = mix(h, uint64(r.ToLDS[lane]))
		}
		if in.Op.Class != isa.Load {
			h = hashData(h, r.Lane(lane))
		}
	}
	return mix(h, r.Lanes) | 1<<63
}

func hashData(h uint64, data []byte) uint64 {
	for len(data) > 0 {
		var chunk [8]byte
		data = data[copy(chunk[:], data):]
		h = mix(h, binary.LittleEndian.Uint64(chunk[:]))
	}
	return h
}
