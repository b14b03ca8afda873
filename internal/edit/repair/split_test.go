package repair

import (
	"strings"
	"testing"
)

// Each body has a load of a and a store to b, which only a split can part.
func TestASplitLeavesTheComputationAlone(t *testing.T) {
	for body, want := range map[string]bool{
		"if (t >= n) b[t] += a[t - 1];":                          true,
		"if (t < N) { int v = a[t]; b[t] = v; }":                 true,
		"if (t < n) { for (;;) { x = a[t]; break; } b[t] = x; }": true,
		"if (t < n) b[t] = a[t]; else x = 1;":                    false,
		"if (t < n) { if (t) b[t] = a[t]; }":                     false,
		"if (t < n--) { x = a[t]; b[t] = x; }":                   false,
		"if (t < next()) { x = a[t]; b[t] = x; }":                false,
		"if (t < NEXT) { x = a[t]; b[t] = x; }":                  false,
		"if (c[t]) { x = a[t]; b[t] = x; }":                      false,
		"if (t < limit) { x = a[t]; b[t] = x; }":                 false,
		"if (t < x) { x = a[t]; b[t] = x; }":                     false,
		"if (t < x) { halve(x); n = a[t]; b[t] = n; }":           false,
		"if (t < n) b[t++] = a[t];":                              false,
		"if (t < n) b[x] = a[x++];":                              false,
		"if (t < n) { x = a[t]; if (x) return; b[t] = x; }":      false,
		"if (t < n) { Guard held(c); x = a[t]; b[t] = x; }":      false,
		"if (t < n) { int &v = a[t]; b[t] = v; }":                false,
		"if (t < n) { auto v = a[t]; b[t] = v; }":                false,
		"if (t < n) { int x = a[t]; b[t] = x; } c[t] = x;":       false,
		"if (t > n) return; if (t < n) { x = a[t]; b[t] = x; }":  false,
		"for (; t < n; t += 64) if (t) { x = a[t]; b[t] = x; }":  false,
	} {
		s, f := sourceOf(strings.Join([]string{
			"#define N 4", "#define NEXT next()", "__device__ void halve(int &v) { v /= 2; }",
			"__global__ void k(int *a, int *b, int *c, int n) { __shared__ int limit; int t = threadIdx.x, x = 0;", body, "}",
		}, "\n"))
		var load, store chain
		for token := range f.All().Tokens() {
			if closer, isIndexed := token.Next().Match(); isIndexed && token.Is("a") {
				load = chain{{token, s.statement(token)}}
			} else if isIndexed && token.Is("b") {
				store = chain{{closer.Next(), s.statement(token)}}
			}
		}
		if got := (&editor{source: s}).split(load, store) != nil; got != want {
			t.Errorf("%s: split is %t", body, got)
		}
	}
}
