package wave

import (
	"errors"
	"fmt"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var families = []string{"gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"}

func TestInitialRegisters(t *testing.T) {
	const source = `__global__ void ids(unsigned (*out)[6]) {
  unsigned* mine = out[threadIdx.x + 5 * threadIdx.y + 35 * threadIdx.z];
  mine[0] = threadIdx.x, mine[1] = threadIdx.y, mine[2] = threadIdx.z;
  mine[3] = blockIdx.x, mine[4] = blockIdx.y, mine[5] = blockIdx.z;
}`
	for _, target := range families {
		o := testkit.HIP(t, target, source, "-mllvm", "-amdgpu-kernarg-preload-count=1")
		l := newLaunch(t, o, 24*128)
		if err := l.run(l.waves(o.Kernels[0], [3]uint32{70000, 8, 9}, [3]uint32{5, 7, 3})); err != nil {
			t.Fatal(target, err)
		}
		for i := range uint32(128) {
			for n, want := range [...]uint32{i % 5, i / 5 % 7, i / 35, 70000, 8, 9} {
				if got := le.Uint32(l.data[24*int(i)+4*n:]); got != want*bit[uint32](i < 105) {
					t.Fatalf("%s: thread %d wrote %d as number %d", target, i, got, n)
				}
			}
		}
	}
}

// Once a workgroup's ID is dead, its wave looks like any other, and polling leads back to the same state.
func TestHashClosesAPollingLoop(t *testing.T) {
	const source = `
extern "C" __device__ __attribute__((noinline, used)) void __assert_fail(const char* text, const char* file, unsigned line, const char*) {
  asm volatile("" : : "v"(text), "v"(file), "v"(line));
  __builtin_trap();
}
__global__ void poll(unsigned* p) {
  p[1 + blockIdx.x] = blockIdx.x;
  while (__hip_atomic_load(p, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) == 0) __builtin_amdgcn_s_sleep(1);
  if (p[1] != 5) __assert_fail("text", "file", 77, "");
}`
	for _, target := range families {
		o := testkit.HIP(t, target, source)
		l := newLaunch(t, o, 64)
		hashes := map[uint64]bool{}
		var w *Wave
		for group := range uint32(3) {
			w = l.waves(o.Kernels[0], [3]uint32{group}, [3]uint32{1, 1, 1})[0]
			for polls := 0; polls < 4; l.advance(t, w, 1) {
				if in := w.Next(); in.Op.Class == isa.Load && in.Op.Unit == isa.VectorMemory {
					if polls++; polls > 1 { // the compiler may peel the first
						hashes[w.Hash()] = true
					}
				}
			}
		}
		if len(hashes) != 1 {
			t.Errorf("%s: the poll has %d states, want 1", target, len(hashes))
		}
		l.data[0] = 1
		err := l.run([]*Wave{w})
		a, ok := w.FailedAssertion()
		if !errors.Is(err, errTrap) || !ok || a.Line != 77 || o.FunctionAt(a.Call).Kernel == nil ||
			string(l.memory[a.Text-memoryBase:][:4]) != "text" || string(l.memory[a.File-memoryBase:][:4]) != "file" {
			t.Errorf("%s: got %v and %+v, want a trap on entering __assert_fail", target, err, a)
		}
	}
}

func TestCodeWithoutSymbols(t *testing.T) {
	o := testkit.HIP(t, "gfx1100", `
static __device__ __attribute__((noinline)) unsigned steps(unsigned n) {
  unsigned count = 0;
  for (; n > 1; count++) n = n % 2 ? 3 * n + 1 : n / 2;
  return count;
}
__global__ void kernel(unsigned* out) { out[threadIdx.x] = steps(threadIdx.x); }`)
	o.Functions = []*codeobj.Function{o.Kernels[0].Function}
	if got := le.Uint32(runOnWaves(t, o, make([]byte, 4*32), 32, scrambler(t, 0))[4*27:]); got != 111 {
		t.Errorf("27 takes %d steps, want 111", got)
	}
}

func TestHashSeesEveryLiveBit(t *testing.T) {
	l, w := start(t, "gfx90a", "scratch_store_dword off, v0, s9; v_accvgpr_write_b32 a0, 0; v_readlane_b32 s0, v0, s20; s_cselect_b32 s0, 0, 1; s_memtime s[0:1]")
	l.advance(t, w, 2)
	seen := map[uint64]string{w.Hash(): "nothing"}
	change := func(what string, f func(*Wave)) {
		c := w.Clone()
		f(c)
		if other, ok := seen[c.Hash()]; ok {
			t.Errorf("changing %s and changing %s give one hash", what, other)
		}
		seen[c.Hash()] = what
	}
	for lane := range 64 {
		for n := range 32 {
			change(fmt.Sprint("v0 ", lane, n), func(c *Wave) { c.files[0][lane] ^= 1 << n })
		}
		change(fmt.Sprint("a0 ", lane), func(c *Wave) { c.files[1][lane]++ })
		change(fmt.Sprint("scratch ", lane), func(c *Wave) { c.scratch.store(uint(lane), 0, []byte{99}) })
		change(fmt.Sprint("exec ", lane), func(c *Wave) { c.setExec(^uint64(1 << lane)) })
	}
	change("scratch after hashing", func(c *Wave) {
		c.scratch.store(0, 0, []byte{99})
		c.Hash()
		c.scratch.store(0, 0, []byte{98})
	})
	change("s20", func(c *Wave) { c.sgpr[20]++ })
	change("scc", func(c *Wave) { c.scc = true })
	change("mode", func(c *Wave) { c.mode ^= 1 })
	change("clock", func(c *Wave) { c.tick() })
	change("pc", func(c *Wave) { c.pc = c.pc.next })
	if seen[w.Hash()] != "nothing" || w.scratch.readable(0)[5] != 5 {
		t.Error("changing a clone changed the original")
	}
}

func TestRunComputeStops(t *testing.T) {
	_, w := start(t, "gfx942", "s_nop 0; loop: v_mov_b32 v1, 0; v_add_u32 v2, s4, v3; s_branch loop")
	if ran, err := w.RunCompute(NewWorkspace(), 5, nil); ran != 7 || err != nil {
		t.Errorf("ran %d, %v; want 7, to the first backward branch past the limit", ran, err)
	}
	for _, o := range []isa.Operand{{File: isa.Scalar, Reg: 3, Count: 2}, {File: isa.Vector, Reg: 3, Count: 1}} {
		var watch RegSet
		watch.Add(o)
		if ran, err := w.Clone().RunCompute(NewWorkspace(), 100, &watch); ran != 1 || err != nil {
			t.Errorf("watching %v: ran %d, %v; want 1", o, ran, err)
		}
	}
}

func TestIndexedRegistersAreWatched(t *testing.T) {
	l, w := start(t, "gfx942", "s_set_gpr_idx_on 5, gpr_idx(SRC0); v_mov_b32 v1, v2")
	l.advance(t, w, 1)
	v7 := isa.Operand{File: isa.Vector, Reg: 7, Count: 1}
	var set RegSet
	set.Add(v7)
	if touches, _ := w.Touches(w.Next(), v7, 1); !touches || !w.Next().MayTouch(&set) {
		t.Error("v2 with an index of 5 does not touch v7")
	}
}

func TestTouches(t *testing.T) {
	v1 := isa.Operand{File: isa.Vector, Reg: 1, Count: 1}
	high := isa.Operand{File: isa.Vector, Reg: 1, Count: 1, Half: isa.High}
	for _, c := range []struct {
		code               string // runs with lanes 0 to 3 active and 2 in M0
		dest               isa.Operand
		lanes              uint64
		touches, overwrite bool
	}{
		{"v_add_nc_u32 v2, v0, v1", v1, 1 << 3, true, false},
		{"v_add_nc_u32 v1, v0, v1", v1, 1 << 4, false, false},
		{"v_mov_b32 v1, 0", v1, 1, true, false},
		{"v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[16:23], 0", v1, 1 << 9, true, false},
		{"v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], 0", v1, 1 << 9, true, false},
		{"v_wmma_f32_16x16x16_f16 v[2:9], v[10:17], v[18:25], 0", v1, 1 << 9, false, false},
		{"v_add_f16 v1.l, v1.l, v1.l", high, 1, false, false},
		{"v_add_f16 v2.l, v1.l, v1.h", high, 1, true, false},
		{"v_readlane_b32 s0, v1, 9", v1, 1 << 9, true, false},
		{"v_readlane_b32 s0, v1, 9", v1, 15, false, false},
		{"v_readfirstlane_b32 s0, v1", v1, 14, false, false},
		{"v_writelane_b32 v1, s0, 9", v1, 1 << 9, true, false},
		{"v_writelane_b32 v1, s0, 9", v1, 15, false, false},
		{"v_mov_b32_dpp v2, v1 row_share:2", v1, 11, false, false},
		{"v_mov_b32_dpp v2, v1 row_share:9 fi:1", v1, 1 << 9, true, false},
		{"v_add_nc_u32_dpp v2, v1, v1 row_share:2", v1, 1, true, false},
		{"ds_bpermute_b32 v2, v1, v1", v1, 2, true, false},
		{"v_movrels_b32 v2, v1", v1, 1, false, false},
		{"v_movrels_b32 v2, v1", isa.Operand{File: isa.Vector, Reg: 3, Count: 1}, 1, true, false},
		{"global_load_b64 v[0:1], v2, s[20:21]", v1, 1, true, true},
		{"global_load_b32 v1, v1, s[20:21]", v1, 1, true, false},
		{"global_load_d16_b16 v1, v2, s[20:21]", high, 1, false, false},
		{"s_cbranch_vccz 0", isa.Operand{File: isa.Scalar, Reg: isa.VCC, Count: 1}, 0, true, false},
	} {
		l, w := start(t, "gfx1100", "s_mov_b32 exec_lo, 15; s_mov_b32 m0, 2;"+c.code)
		l.advance(t, w, 2)
		var set RegSet
		set.Add(c.dest)
		touches, overwrite := w.Touches(w.Next(), c.dest, c.lanes)
		if touches != c.touches || overwrite != c.overwrite || touches && !w.Next().MayTouch(&set) {
			t.Errorf("%s in lanes %#x: got %v, %v", c.code, c.lanes, touches, overwrite)
		}
	}
}

func TestResultArrivesInAnyOrder(t *testing.T) {
	for code, want := range map[string][2]uint32{
		"global_load_b64 v[1:2], v0, s[20:21]":    {0x84838281, 0x88878685},
		"global_load_i16 v1, v0, s[20:21]":        {0xffff8281, untouched},
		"global_load_u8 v1, v0, s[20:21]":         {0x81, untouched},
		"global_load_d16_i8 v1, v0, s[20:21]":     {0xdeadff81, untouched},
		"global_load_d16_hi_b16 v1, v0, s[20:21]": {0x8281beef, untouched},
	} {
		l, w := start(t, "gfx1100", "v_mov_b32 v1, 0xdeadbeef; v_mov_b32 v2, v1;"+code)
		l.advance(t, w, 2)
		var r Request
		if err := errors.Join(w.Prepare(w.Next(), &r), w.Issue(&r)); err != nil {
			t.Fatal(err)
		}
		for offset := r.Bytes - 1; offset >= 0; offset-- {
			w.DeliverBytes(r.Instr, 3, offset, []byte{0x81 + byte(offset)})
		}
		if got := [2]uint32{w.files[0][32+3], w.files[0][64+3]}; got != want {
			t.Errorf("%s: got %#x, want %#x", code, got, want)
		}
	}
}
