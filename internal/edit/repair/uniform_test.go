package repair

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

func sourceOf(text string) (*source, *cxx.File) {
	const path = "no such file.hip"
	f := &files{inputs: []string{path}, read: map[string]*file{resolved(path): {path, text, true}}}
	s := f.under(nil)
	return s, s.parse(path)
}

// In the file, all threads reach each call of all, and only some may reach each call of some.
func TestWhereAllThreadsArrive(t *testing.T) {
	text, err := os.ReadFile("testdata/uniform.hip")
	if err != nil {
		t.Fatal(err)
	}
	s, f := sourceOf(string(text))
	judged := 0
	for token := range f.All().Tokens() {
		if token.Is("all", "some") && token.Next().Is("(") {
			if judged++; s.allThreadsReach(point{s.statement(token), false}) != token.Is("all") {
				t.Errorf("line %d: want %s", token.Line(), token.Text())
			}
		}
	}
	if want := len(regexp.MustCompile(`\b(all|some)\(\)`).FindAll(text, -1)); judged != want {
		t.Errorf("judged %d places of %d", judged, want)
	}
}

// FuzzWays asks for every kind of edit at every token of any text. Edits must lie in the text, and apart.
func FuzzWays(f *testing.F) {
	f.Add("__global__ void k(int *p) { if (*p) do p[1] += 2; while (f(p, __ATOMIC_RELAXED)); else { __builtin_amdgcn_s_barrier(); } }")
	f.Add("#define M(x) x = 1; *x\nvoid f() { M(a); switch (b) { case 1: x++; } [&] { asm(\"\"); }(); if (v > x) x = v; }")
	f.Add("void f() { if ; do } void g() { for ( { else * } void h() { a. ; ::; case }")
	f.Add("#define N N + M\n#define M N\n__global__ void k(int *s) { int t = threadIdx.x; if (t < N) { int v = t; s[t] += s[v]; s[1] = 0; } }")
	f.Add("int S = S == scope::agent ? scope::wave : scope::wave; void f() { g(S); switch (S) { case scope::agent: return scope::wave; } }")
	f.Fuzz(func(_ *testing.T, text string) {
		s, parsed := sourceOf(text)
		e := &editor{source: s, object: &codeobj.Object{Target: target.Must("gfx942")}}
		var earlier []chain
		for token := range parsed.All().Tokens() {
			st := s.statement(token)
			if st == nil || token.Text() == "" {
				continue
			}
			c := e.expand(chain{{token, st}}, "load")
			var pairs []way
			for _, other := range earlier[max(len(earlier)-12, 0):] {
				pairs = slices.Concat(pairs, e.split(other, c), e.resetFirst(c, other, access.Agent))
			}
			earlier = append(earlier, c)
			for _, w := range slices.Concat(pairs,
				e.addBarrier(c, c, true), e.addWaveBarriers(c), e.fenceBarrier(c), e.addFullFence(c, c, access.Agent), e.widen(c, access.System),
				e.makeAtomic(c, codeobj.AcqRel, access.Agent), e.makeVolatile(c), e.updateAtomically(c, access.Agent),
				e.fenceAround(c, access.Agent), e.addWait(c, nil, "s_nop 0", access.Agent), e.endAssemblyWith(c, []string{"s_nop 0"}),
			) {
				draft(nil).with(w, change{}).patch()
			}
		}
	})
}
