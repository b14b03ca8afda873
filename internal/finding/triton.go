package finding

import (
	"fmt"
	"strings"
)

// A kernel whose lines are Python's is Triton's, and its advice is spelled for that language.

var tritonScopes = map[string]string{"workgroup": "cta", "agent": "gpu", "system": "sys"}

func (p Place) isTriton() bool { return strings.HasSuffix(p.File, ".py") }

func (p Place) barrier() string {
	if p.isTriton() {
		return "tl.debug_barrier()"
	}
	return "__syncthreads()"
}

// inTriton spells an order with the remedy's scope. Only Triton's atomics take them.
func (r Remedy) inTriton(order string) string {
	if !r.At.isTriton() {
		return ""
	}
	return fmt.Sprintf(" (a tl.atomic_* with sem=%q, scope=%q)", order, tritonScopes[r.Scope])
}
