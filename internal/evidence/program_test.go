package evidence

import (
	"fmt"
	"slices"
	"strings"
)

type action uint8

const (
	load action = iota
	store
	swap
	fence
)

type order uint8

const (
	plain order = iota
	relaxed
	acquire
	release
	acqRel
	seqCst
)

func (o order) String() string {
	return "__ATOMIC_" + [...]string{"", "RELAXED", "ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"}[o]
}

func (o order) acquires() bool { return o == acquire || o >= acqRel }
func (o order) releases() bool { return o >= release }

type scope uint8

const (
	wavefront scope = iota
	workgroup
	agent
	system
)

func (s scope) String() string {
	return "__MEMORY_SCOPE_" + [...]string{"WVFRNT", "WRKGRP", "DEVICE", "SYSTEM"}[s]
}

// seat is where a thread runs. Each thread is one lane of a wave of its own.
type seat struct{ device, group, wave int }

// distance is the narrowest scope that holds both seats.
func (a seat) distance(b seat) scope {
	switch {
	case a.device != b.device:
		return system
	case a.group != b.group:
		return agent
	case a.wave != b.wave:
		return workgroup
	}
	return wavefront
}

type event struct {
	action   action
	thread   int
	location int
	value    int // that it writes; no two writes to a location have the same
	order    order
	scope    scope
}

func (e event) reads() bool  { return e.action == load || e.action == swap }
func (e event) writes() bool { return e.action == store || e.action == swap }

const (
	maxThreads   = 4
	maxLocations = 3
	bitsPerRead  = 4
)

// litmus is a program without branches.
type litmus struct {
	shape  string
	warm   bool
	events []event // thread by thread, in program order
	seats  []seat
	primed [maxThreads][]int // locations that a thread first loads, to leave them in its caches
	stride int               // words between locations: 1 puts them in one line
	memory string            // the buffer's home and kind
}

// outcome holds what each thread read, packed in program order, and then the final value of each location.
type outcome [maxThreads + maxLocations]int

func (o *outcome) record(thread, value int) { o[thread] = o[thread]<<bitsPerRead | value }

// parseShape reads threads that bars separate. Wx stores to x, Rx loads it, Ux swaps it, and F is a fence.
func parseShape(shape string) (events []event) {
	var written [maxLocations]int
	for thread, text := range strings.Split(shape, "|") {
		for word := range strings.FieldsSeq(text) {
			e := event{action: action(strings.IndexByte("RWUF", word[0])), thread: thread}
			if e.action != fence {
				e.location = int(word[1] - 'x')
			}
			if e.writes() {
				written[e.location]++
				e.value = written[e.location]
			}
			events = append(events, e)
		}
	}
	return events
}

// kernel writes the test in HIP. The empty asm statements keep the optimiser from merging or moving accesses, and an
// offset that it cannot see through keeps the loads on the vector path.
func (l *litmus) kernel(name string, waveSize int) string {
	var last seat
	for _, s := range l.seats {
		last = seat{max(last.device, s.device), max(last.group, s.group), max(last.wave, s.wave)}
	}
	var text strings.Builder
	fmt.Fprintf(&text, `// %s
// wavecheck: devices=%d grid=%d block=%d args=(shared, seen, device)
// wavecheck: buffer shared u32[%d] %s
// wavecheck: buffer seen u32[%d] kind=uncached
extern "C" __global__ void %s(unsigned *shared, unsigned *seen, unsigned device) {
  unsigned wave = __builtin_amdgcn_readfirstlane(threadIdx.x / %d), zero, got = 0;
  if (threadIdx.x %% %[9]d) return;
  asm volatile("v_mov_b32 %%0, 0" : "=v"(zero));
  shared += zero;
`, l.shape, last.device+1, last.group+1, last.wave*waveSize+1, maxLocations*l.stride, l.memory, maxThreads*lineWords, name, waveSize)
	for thread, s := range l.seats {
		fmt.Fprintf(&text, "  if (device == %d && blockIdx.x == %d && wave == %d) {\n", s.device, s.group, s.wave)
		for _, statement := range l.statements(thread) {
			fmt.Fprintf(&text, "    %s; asm volatile(\"\" ::: \"memory\");\n", statement)
		}
		text.WriteString("    return;\n  }\n")
	}
	return text.String() + "}\n"
}

func (l *litmus) statements(thread int) (all []string) {
	for _, location := range l.primed[thread] {
		all = append(all, fmt.Sprintf(`asm volatile("" :: "v"(shared[%d]))`, location*l.stride))
	}
	for _, e := range l.events {
		if e.thread != thread {
			continue
		}
		text := e.expression(fmt.Sprintf("shared[%d]", e.location*l.stride))
		if e.reads() {
			text = fmt.Sprintf("got = got << %d | %s", bitsPerRead, text)
		}
		all = append(all, text)
	}
	if slices.ContainsFunc(l.events, func(e event) bool { return e.thread == thread && e.reads() }) {
		all = append(all, fmt.Sprintf("seen[%d] = got", thread*lineWords))
	}
	return all
}

func (e event) expression(place string) string {
	switch {
	case e.action == fence:
		return fmt.Sprintf("__scoped_atomic_thread_fence(%s, %s)", e.order, e.scope)
	case e.action == swap:
		return fmt.Sprintf("__scoped_atomic_exchange_n(&%s, %du, %s, %s)", place, e.value, e.order, e.scope)
	case e.action == load && e.order == plain:
		return place
	case e.action == load:
		return fmt.Sprintf("__scoped_atomic_load_n(&%s, %s, %s)", place, e.order, e.scope)
	case e.order == plain:
		return fmt.Sprintf("%s = %d", place, e.value)
	}
	return fmt.Sprintf("__scoped_atomic_store_n(&%s, %du, %s, %s)", place, e.value, e.order, e.scope)
}
