package access

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Counter is one of a wave's counts of outstanding instructions.
type Counter uint8

// The counters. Before gfx10 stores are on LoadCounter, and before gfx12 scalar loads are on LDSCounter.
const (
	NoCounter Counter = iota
	LoadCounter
	StoreCounter
	LDSCounter
	ScalarCounter
	AsyncCounter // gfx1250's loads into LDS
	NumCounters
)

// Name is the counter's name in the target's assembly.
func (c Counter) Name(t *target.Target) string {
	if t.HasScalarCounter() {
		return [...]string{"", "loadcnt", "storecnt", "dscnt", "kmcnt", "asynccnt"}[c]
	}
	return [...]string{"", "vmcnt", "vscnt", "lgkmcnt", "lgkmcnt", ""}[c]
}

// WaitForAll is the instruction that waits until nothing is outstanding on the counter.
func (c Counter) WaitForAll(t *target.Target) string {
	switch {
	case t.HasScalarCounter():
		return "s_wait_" + c.Name(t) + " 0"
	case c == StoreCounter:
		return "s_waitcnt_vscnt null, 0"
	}
	return "s_waitcnt " + c.Name(t) + "(0)"
}

// InOrder reports whether the instruction leaves its counters in the order of issue.
func (a Access) InOrder() bool { return !a.Unordered && !a.ReportsEarly }

// ReturnsLast reports whether a load is sure to write its registers after every earlier one that is outstanding
// on a counter. It may then load into the same registers with no wait.
func (a Access) ReturnsLast(t *target.Target, c Counter) bool {
	return a.Counter == c && a.InOrder() && (c == LDSCounter || t.LoadsReturnInOrder())
}

// Capacity is how many instructions the counter can hold.
func (c Counter) Capacity(t *target.Target) int {
	switch {
	case c == ScalarCounter:
		return 31
	case c == LDSCounter && t.Family < target.GFX10:
		return 15
	}
	return 63
}

func scalarCounter(t *target.Target) Counter {
	if t.HasScalarCounter() {
		return ScalarCounter
	}
	return LDSCounter
}

// Waits holds a limit for each counter that a wait names. The zero value waits for nothing.
type Waits struct {
	limitPlusOne [NumCounters]uint8
}

// Limit returns how many instructions may stay outstanding on a counter, if the wait names it.
func (w Waits) Limit(c Counter) (limit int, ok bool) {
	return int(w.limitPlusOne[c]) - 1, w.limitPlusOne[c] != 0
}

// Covers reports whether the wait proves an instruction done, given how many in-order ones followed it on its counter.
func (w Waits) Covers(c Counter, unordered bool, later int) bool {
	limit, ok := w.Limit(c)
	return ok && (limit == 0 || !unordered && later >= limit)
}

// With adds a limit on one counter.
func (w Waits) With(c Counter, limit int) Waits {
	w.limitPlusOne[c] = uint8(limit + 1)
	return w
}

func waitsOf(t *target.Target, in *isa.Inst) Waits {
	var w Waits
	set := func(c Counter, field uint16) {
		// A field with all bits set is how an instruction leaves a counter out.
		if limit := int(field) & c.Capacity(t); limit < c.Capacity(t) {
			w = w.With(c, limit)
		}
	}
	switch imm := in.Imm(); in.Op.Mnemonic {
	case "s_waitcnt":
		switch {
		case t.Family >= target.GFX12:
			return waitOnEveryCounter()
		case t.Family == target.GFX11:
			set(LoadCounter, imm>>10)
			set(LDSCounter, imm>>4)
		default:
			set(LoadCounter, imm&15|imm>>14<<4)
			set(LDSCounter, imm>>8)
		}
	case "s_wait_idle":
		w = waitOnEveryCounter()
		if t.Family == target.GFX1250 {
			set(AsyncCounter, 0)
		}
	case "s_wait_loadcnt", "s_waitcnt_vmcnt":
		set(LoadCounter, imm)
	case "s_wait_storecnt", "s_waitcnt_vscnt":
		set(StoreCounter, imm)
	case "s_wait_dscnt", "s_waitcnt_lgkmcnt":
		set(LDSCounter, imm)
	case "s_wait_kmcnt":
		set(ScalarCounter, imm)
	case "s_wait_asynccnt":
		set(AsyncCounter, imm)
	case "s_wait_loadcnt_dscnt":
		set(LoadCounter, imm>>8)
		set(LDSCounter, imm)
	case "s_wait_storecnt_dscnt":
		set(StoreCounter, imm>>8)
		set(LDSCounter, imm)
	}
	return w
}

func waitOnEveryCounter() Waits {
	return Waits{}.With(LoadCounter, 0).With(StoreCounter, 0).With(LDSCounter, 0).With(ScalarCounter, 0)
}
