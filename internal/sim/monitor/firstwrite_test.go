package monitor

import (
	"math/rand/v2"
	"testing"
)

func TestRowsKeepTheStampOfEachStore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var p page
		p.reset(1)
		v := &visit{work: &work{first: 1, end: 1 << 30}, horizon: 1, stamp: stamp{wave: 1 << 29}}
		var want [pageBytes]stamp
		stores := 0
		for from, size, step := uint64(0), uint64(4), uint32(1); from+size <= pageBytes; stores++ {
			if !p.listFirstWrite(v, from, from+size) {
				t.Fatal("a first write is not listed")
			}
			for end := from + size; from < end; from++ {
				want[from] = v.stamp
			}
			switch random.IntN(32) {
			case 0:
				from += 4
			case 1:
				size = 1 << random.IntN(5)
			case 2:
				step = []uint32{0, 1, 4, 1 << 16, 1<<16 + 1, ^uint32(0)}[random.IntN(6)]
			case 3:
				v.stamp.count++
			}
			v.stamp.wave += step
		}
		if len(p.firstWrites) >= stores {
			t.Fatal("no two stores share a row")
		}
		p.enterFirstWrites()
		for at := range uint64(pageBytes) {
			if got := p.entries[p.granules(at, at+1)[0]].write; got != want[at] {
				t.Fatalf("byte %d has %+v, want %+v", at, got, want[at])
			}
		}
	}
}
