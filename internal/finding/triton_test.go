package finding

import "testing"

func TestAdviceIsSpelledInTheLanguageOfItsLine(t *testing.T) {
	at := func(file string) Place { return Place{Location: Location{File: file, Line: 3}, What: "store"} }
	for want, r := range map[string]Remedy{
		"put __syncthreads() between the store at k.hip:3 and the store at k.hip:3":                         {Action: AddBarrier, At: at("k.hip"), Other: at("k.hip")},
		"put tl.debug_barrier() between the store at k.py:3 and the store at k.py:3":                        {Action: AddBarrier, At: at("k.py"), Other: at("k.py")},
		"make the store at k.hip:3 a release at agent scope":                                                {Action: MakeRelease, At: at("k.hip"), Scope: "agent"},
		`make the store at k.py:3 a release at agent scope (a tl.atomic_* with sem="release", scope="gpu")`: {Action: MakeRelease, At: at("k.py"), Scope: "agent"},
		`give the store at k.py:3 scope="sys"`:                                                              {Action: WidenScope, At: at("k.py"), Scope: "system"},
	} {
		if got := r.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
