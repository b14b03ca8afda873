package live

import (
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

var full = flag.Bool("full", false, "run 50 times as many generated programs")

// The kinds of step, as in testdata/script.hip.
const (
	barrier = 1 + iota
	load
	store
	loadByte
	storeByte
	signal
	await

	mostSteps, scriptGroups = 32, 3
)

type step struct{ Kind, InLDS, Offset, Stride, Lanes, Value uint32 }

func (s step) writes() bool { return s.Kind == store || s.Kind == storeByte }

func (s step) bytes() (all []uint32) {
	for lane := range s.Lanes {
		if all = append(all, s.Offset+lane*s.Stride); s.Kind == load || s.Kind == store {
			all = append(all, all[len(all)-1]+1, all[len(all)-1]+2, all[len(all)-1]+3)
		}
	}
	return all
}

// program is generated in an order that it can run in, along which textbook vector clocks follow it.
type program struct {
	groupWaves int
	scripts    [][]step
	clocks     [][]int
	flags      [][]int
	accesses   []clockedStep
}

type clockedStep struct {
	step
	wave  int
	clock []int
}

func join(into, other []int) {
	for i := range into {
		into[i] = max(into[i], other[i])
	}
}

func (p *program) addBarrier(group int) {
	first := group * p.groupWaves
	for w := first; w < first+p.groupWaves; w++ {
		join(p.clocks[first], p.clocks[w])
	}
	for w := first; w < first+p.groupWaves; w++ {
		p.scripts[w], p.clocks[w] = append(p.scripts[w], step{Kind: barrier}), slices.Clone(p.clocks[first])
	}
}

func (p *program) addHandOver(from, to int) {
	flag := uint32(len(p.flags))
	p.flags = append(p.flags, p.clocks[from])
	p.scripts[from] = append(p.scripts[from], step{Kind: signal, Offset: flag})
	p.scripts[to] = append(p.scripts[to], step{Kind: await, Offset: flag})
	join(p.clocks[to], p.clocks[from])
}

// races reports whether a wave's next access would.
func (p *program) races(wave int, s step) bool {
	own := s.bytes()
	return slices.ContainsFunc(p.accesses, func(a clockedStep) bool {
		sameMemory := a.InLDS == s.InLDS && (s.InLDS == 0 || a.wave/p.groupWaves == wave/p.groupWaves)
		return sameMemory && (a.writes() || s.writes()) && a.clock[a.wave] > p.clocks[wave][a.wave] &&
			slices.ContainsFunc(a.bytes(), func(at uint32) bool { return slices.Contains(own, at) })
	})
}

// generate gives a program with no race or, if asked and if one turns up, with one access that has one.
func generate(random *rand.Rand, groupWaves int, handsOver, wantsRace bool) (p *program, hasRace bool) {
	waves := scriptGroups * groupWaves
	p = &program{groupWaves: groupWaves, scripts: make([][]step, waves)}
	for range waves {
		p.clocks = append(p.clocks, make([]int, waves))
	}
	for i := range uint32(mostSteps - 1) {
		wave, other := random.IntN(waves), random.IntN(waves)
		// The offsets lie around the end of a page of the shadow. Every store has a value of its own in each byte.
		s := step{load + random.Uint32N(4), random.Uint32N(2), 4000 + 4*random.Uint32N(32), 4 << random.Uint32N(2), 1 << random.Uint32N(6), (i + 1) * 0x01010101}
		if s.Kind >= loadByte {
			s.Offset, s.Stride = s.Offset+random.Uint32N(4), 1+random.Uint32N(4)
		}
		switch choice, races := random.IntN(6), p.races(wave, s); {
		case choice == 0:
			p.addBarrier(wave / groupWaves)
		case choice <= 2 && handsOver && wave != other:
			p.addHandOver(wave, other)
		case !races || wantsRace && !hasRace && i > mostSteps/2:
			hasRace = hasRace || races
			p.clocks[wave][wave]++
			p.scripts[wave] = append(p.scripts[wave], s)
			p.accesses = append(p.accesses, clockedStep{s, wave, slices.Clone(p.clocks[wave])})
		}
	}
	return p, hasRace
}

func TestGeneratedProgramsAgainstVectorClocks(t *testing.T) {
	for _, target := range []string{"gfx90a", "gfx942", "gfx1100", "gfx1201"} {
		t.Run(target, func(t *testing.T) {
			for _, spec := range binaryLaunches(t, target, "testdata/script.hip") {
				compareWithClocks(t, spec)
			}
		})
	}
}

func compareWithClocks(t *testing.T, spec *launch.Spec) {
	programs, racy := uint64(40), uint64(0)
	if *full {
		programs *= 50
	}
	for seed := range programs {
		plan := planOf(t, spec)
		groupWaves := plan.Streams[0].Operations[0].Dispatch.WavesPerGroup()
		p, want := generate(rand.New(rand.NewPCG(seed, 0)), groupWaves, spec.Name() == "with_flags", seed%2 == 0)
		all := plan.Memory.All()
		table := all[slices.IndexFunc(all, func(a *memory.Allocation) bool { return a.Name == "scripts" })].Bytes
		for wave, script := range p.scripts {
			if _, err := binary.Encode(table[wave*mostSteps*binary.Size(step{}):], binary.LittleEndian, script); err != nil {
				t.Fatal(err)
			}
		}
		if reports := runAlone(t, plan, seed); (len(reports) > 0) != want {
			t.Errorf("%s, seed %d: want a race: %t, got %+v\n%v", spec.Name(), seed, want, reports, p.scripts)
		} else if want {
			racy++
		}
	}
	if t.Log(spec.Name(), "has a race in", racy, "of", programs); racy < programs/4 {
		t.Error("too few programs have a race")
	}
}
