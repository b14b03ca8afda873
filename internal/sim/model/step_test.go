package model

import "testing"

// Saved runs hold names in this form, and digests made by Mix.
func TestNamesKeepTheirForm(t *testing.T) {
	name := Name{Verb: Evict, Stream: 1, Group: NoGroup, Wave: 3, Site: 0x1a0, Addr: 0x80, Value: Mix(1, 2), Pauses: 5}
	const want = "evict stream=1 group=-1 wave=3 site=1a0 addr=80 value=4ae24ee7585b10b3 pauses=5"
	if parsed, err := ParseName(want); name.String() != want || parsed != name || err != nil {
		t.Errorf("printed %q, parsed %v, %v", name, parsed, err)
	}
}

func FuzzParseName(f *testing.F) {
	f.Add(Name{}.String())
	f.Fuzz(func(t *testing.T, text string) {
		if name, err := ParseName(text); err == nil {
			if again, err := ParseName(name.String()); again != name || err != nil {
				t.Errorf("%v comes back as %v, %v", name, again, err)
			}
		}
	})
}
