package repair

import (
	"testing"

	"pgregory.net/rapid"
)

func TestADraftIsItsEditsMadeInTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := &file{path: "k.hip", text: "0123456789"}
		var d draft
		want := f.text
		for range rapid.IntRange(1, 6).Draw(t, "edits") {
			e := edit{file: f}
			e.Start = rapid.IntRange(0, len(want)).Draw(t, "start")
			e.End = rapid.IntRange(e.Start, min(len(want), e.Start+4)).Draw(t, "end")
			e.Text = rapid.StringMatching(`[a-z]{1,3}`).Draw(t, "text")
			earlier, was := d, want
			d, want = d.with([]edit{e}, change{}), want[:e.Start]+e.Text+want[e.End:]
			if d.text(f) != want || earlier.text(f) != was {
				t.Fatalf("got %q from %q, want %q from %q", d.text(f), earlier.text(f), want, was)
			}
		}
		for i := range want {
			if origin, written := d.origin(f, i); written != (want[i] >= 'a') && !written || !written && f.text[origin] != want[i] {
				t.Fatalf("byte %d of %q is said to come from %d", i, want, origin)
			}
		}
		for _, c := range d.changes() {
			d = d.without(c)
			d.text(f) // which needs the pieces to be apart
		}
		if d.text(f) != f.text {
			t.Fatalf("without its changes it is %q", d.text(f))
		}
	})
}
