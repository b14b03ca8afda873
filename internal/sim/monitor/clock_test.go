package monitor

import (
	"maps"
	"math/rand/v2"
	"testing"
)

// A clock may hold more than it was told, but only once it has overflowed, and never less.
func TestClocksAgainstSets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var clocks [6]clock
		var sets [len(clocks)]map[tick]bool
		for i := range sets {
			sets[i] = map[tick]bool{}
		}
		for now := tick(1); now < 40; now++ {
			from, to := random.IntN(len(clocks)), random.IntN(len(clocks))
			clocks[from].add(now)
			clocks[to].join(&clocks[from])
			sets[from][now] = true
			maps.Copy(sets[to], sets[from])
			for at := tick(1); at <= now; at++ {
				if has, want := clocks[to].has(at), sets[to][at]; has != want && (want || len(sets[to]) <= len(clock{}.ticks)) {
					t.Fatalf("%+v has %d: %t; it was told of %v", clocks[to], at, has, sets[to])
				}
			}
		}
	}
}
