package wave

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// assemble builds a kernel from instructions that semicolons or lines separate. It starts with each lane's number
// in v0, and may have 64 bytes of scratch memory.
func assemble(t testing.TB, targetID, code string) *codeobj.Object {
	t.Helper()
	var directives string
	switch family := target.Must(targetID).Family; {
	case family == target.GFX90A, family == target.GFX942:
		directives = ".amdhsa_accum_offset 32"
	case family >= target.GFX10 && family != target.GFX1250:
		directives = ".amdhsa_wavefront_size32 1"
	}
	return testkit.Assembly(t, targetID, fmt.Sprintf(`
.text
.globl kernel
.p2align 8
.type kernel,@function
kernel:
%s
s_endpgm
.size kernel, .-kernel
.rodata
.p2align 6
.amdhsa_kernel kernel
.amdhsa_next_free_vgpr 256
.amdhsa_next_free_sgpr 64
.amdhsa_private_segment_fixed_size 64
.amdhsa_float_denorm_mode_32 3
%s
.end_amdhsa_kernel
`, strings.ReplaceAll(code, ";", "\n"), directives))
}

// start returns a full wave at the first instruction. s[20:21] points to 4 KiB in which each byte holds the low
// bits of its offset.
func start(t testing.TB, targetID, code string) (*launch, *Wave) {
	t.Helper()
	o := assemble(t, targetID, code)
	l := newLaunch(t, o, 4096)
	for i := range l.data {
		l.data[i] = byte(i)
	}
	w := l.waves(o.Kernels[0], [3]uint32{}, [3]uint32{uint32(o.Kernels[0].WaveSize()), 1, 1})[0]
	w.sgpr[20], w.sgpr[21] = (memoryBase+dataOffset)&0xffffffff, (memoryBase+dataOffset)>>32
	return l, w
}

// laneCase is code that leaves a result in v1, which starts as untouched.
type laneCase struct {
	target, code string
	want         func(lane uint32) uint32
}

const untouched = 0xdead_beef

func all(value uint32) func(uint32) uint32 { return func(uint32) uint32 { return value } }

// when returns a value if a condition holds, and untouched otherwise.
func when(condition bool, value uint32) uint32 {
	return uint32(either(condition, uint64(value), untouched))
}

func checkLanes(t *testing.T, cases []laneCase) {
	t.Helper()
	for _, c := range cases {
		l, w := start(t, c.target, fmt.Sprintf("v_mov_b32 v1, %#x; s_nop 7; %s", untouched, c.code))
		if err := l.run([]*Wave{w}); err != nil {
			t.Errorf("%s: %s: %v", c.target, c.code, err)
			continue
		}
		for lane, got := range w.files[0][w.lanes:][:w.lanes] {
			if want := c.want(uint32(lane)); got != want {
				t.Errorf("%s: %s: lane %d has %#x, want %#x", c.target, c.code, lane, got, want)
				break
			}
		}
	}
}

func (l *launch) advance(t testing.TB, w *Wave, instructions int) {
	t.Helper()
	for range instructions {
		if err := l.step(w); err != nil {
			t.Fatal(err)
		}
	}
}
