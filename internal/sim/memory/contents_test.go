package memory_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

func TestForksBehaveLikeCopies(t *testing.T) {
	const base, size = 0x1000, 1000
	rapid.Check(t, func(t *rapid.T) {
		var space memory.Map
		if err := space.Add(&memory.Allocation{Name: "a", Base: base, Bytes: make([]byte, size)}); err != nil {
			t.Fatal(err)
		}
		forks, copies := []memory.Contents{space.Flat().Fork()}, [][]byte{make([]byte, size)}
		for range 20 {
			parent := rapid.IntRange(0, len(forks)-1).Draw(t, "parent")
			data := rapid.SliceOfN(rapid.ByteRange(0, 1), 1, 200).Draw(t, "data")
			offset := rapid.IntRange(0, size-len(data)).Draw(t, "offset")
			fork, plain := forks[parent].Fork(), slices.Clone(copies[parent])
			fork.Write(base+uint64(offset), data)
			copy(plain[offset:], data)
			forks, copies = append(forks, fork), append(copies, plain)
		}
		for i, fork := range forks {
			got := make([]byte, size)
			if fork.Read(base, got); !bytes.Equal(got, copies[i]) {
				t.Fatalf("fork %d differs from its copy", i)
			}
			for j := range i {
				if (fork.Hash() == forks[j].Hash()) != bytes.Equal(copies[i], copies[j]) {
					t.Fatalf("the hashes of forks %d and %d disagree with their bytes", i, j)
				}
			}
		}
	})
}

func TestEverySetOfWrittenBlocksHasItsOwnHash(t *testing.T) {
	const base, blocks = 0x1000, 10
	var space memory.Map
	if err := space.Add(&memory.Allocation{Name: "a", Base: base, Bytes: make([]byte, blocks*memory.BlockBytes)}); err != nil {
		t.Fatal(err)
	}
	sets := map[uint64]int{}
	for set := range 1 << blocks {
		fork := space.Flat().Fork()
		for block := range uint64(blocks) {
			fork.Write(base+block*memory.BlockBytes, []byte{byte(set >> block & 1)})
		}
		if other, taken := sets[fork.Hash()]; taken {
			t.Fatalf("the sets %010b and %010b have one hash", other, set)
		}
		sets[fork.Hash()] = set
	}
}

func TestMapRefusesOverlapsAndFindsNeighbours(t *testing.T) {
	var space memory.Map
	low, high := &memory.Allocation{Name: "low", Base: 16, Bytes: make([]byte, 8)}, &memory.Allocation{Name: "high", Base: 64, Bytes: make([]byte, 8)}
	if space.Add(high) != nil || space.Add(low) != nil || space.Add(&memory.Allocation{Base: 20, Bytes: make([]byte, 8)}) == nil {
		t.Fatal("only the overlapping allocation should be refused")
	}
	if space.Find(23) != low || space.Find(24) != nil || space.Nearest(24) != low || space.Nearest(60) != high {
		t.Error("an address is given to the wrong allocation")
	}
	if !low.Holds(20, 4) || low.Holds(21, 4) || low.Holds(20, ^uint64(0)) {
		t.Error("Holds is wrong at the end of an allocation")
	}
}
