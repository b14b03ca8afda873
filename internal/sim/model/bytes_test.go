package model

import (
	"testing"

	"pgregory.net/rapid"
)

func TestSetsOfBytesAgreeWithLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.Uint64Range(0, 128).Draw(t, "start")
		end := rapid.Uint64Range(start, 128).Draw(t, "end")
		scattered := Bytes{rapid.Uint64().Draw(t, "low"), rapid.Uint64().Draw(t, "high")}
		set := byteRange(start, end).And(scattered)
		var ones, patched Line
		for i := range ones {
			ones[i] = 0xff
		}
		patched.patch(&ones, set)
		var words uint32
		for i := range patched {
			want := start <= uint64(i) && uint64(i) < end && scattered.Has(i)
			if set.Has(i) != want || (patched[i] == 0xff) != want {
				t.Fatalf("byte %d: in the set %v, patched to %#x, want %v", i, set.Has(i), patched[i], want)
			}
			words |= uint32(flag(want)) << (i / 4)
		}
		if set.Words() != words {
			t.Errorf("words are %#x, want %#x", set.Words(), words)
		}
		if !patched.equal(&ones, set) || patched.equal(&Line{}, set) != set.Empty() || wholeLine.Differing(&patched, &Line{}) != set {
			t.Error("comparing disagrees with patching")
		}
	})
}
