package capture_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/capture"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

const withVariables = `
struct Node { Node *next; int value; };
struct __attribute__((packed)) Odd { char tag; short pad; char more; float *data; char last; };
__device__ Node *head;
__constant__ int scale;
__global__ void mixed(float *in, char *device, Odd odd, short s, float f, double d, bool b, int2 pair) { head->next->value = scale; }`

const plain = `
__global__ void produce(int *p) { p[0] = 1; }
__global__ void consume(int *p) { assert(p[0] == 1); }
__global__ void wait(int *p) { while (!__scoped_atomic_load_n(p + 32, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_SYSTEM)) {} }
`

// program stands for a running program: the plan of some launch lines, which semicolons separate.
func program(t *testing.T, source, lines string) (*plan.Plan, []*plan.Dispatch) {
	t.Helper()
	specs := testkit.Must(testkit.Find(launch.Flags{}, testkit.HIP(t, "gfx942", source), []byte("// wavecheck: "+strings.ReplaceAll(lines, ";", "\n// wavecheck:"))))
	p := testkit.Must(specs[0].Plan())
	return p, dispatches(p)
}

func dispatches(p *plan.Plan) (all []*plan.Dispatch) {
	for _, s := range p.Streams {
		for _, o := range s.Operations {
			if o.Dispatch != nil {
				all = append(all, o.Dispatch)
			}
		}
	}
	return all
}

// record returns the launches that a capture's files give, once the folder has been moved.
func record(t *testing.T, kernel string, play func(*capture.Recorder)) (specs []*launch.Spec, warnings []string) {
	t.Helper()
	folder, moved := filepath.Join(t.TempDir(), "first"), filepath.Join(t.TempDir(), "with space")
	r := testkit.Must(capture.New(folder, kernel))
	play(r)
	count, warnings, err := r.Close(t.Context())
	testkit.Must(0, os.Rename(folder, moved))
	for _, file := range testkit.Must(filepath.Glob(moved + "/*" + capture.Suffix)) {
		finder := testkit.Must(launch.NewFinder(launch.Flags{}))
		for o, err := range codeobj.Open(testkit.Must(finder.UseFile(file))) {
			specs = append(specs, testkit.Must(finder.Find(testkit.Must(o, err), nil))...)
		}
	}
	if err != nil || count != len(specs) {
		t.Fatalf("%d files for %d launches: %v", count, len(specs), err)
	}
	return specs, warnings
}

func TestArgumentsAndMemoryComeBackAsTheyWere(t *testing.T) {
	for _, floats := range []string{"0.1, -1e300", "nan, -0.0"} {
		p, launches := program(t, withVariables, "kernel=mixed grid=3x2 block=4 lds=16 resident=2 devices=2; "+
			"launch device=1 args=(in[1], text[5], {1, 2, 3, far[100], -4}, -7, "+floats+", true, u32({8, 9})); "+
			"buffer in f32[3] = {1.5, -inf}; buffer text i8[5] = -1 kind=fine; buffer far f32[100] = iota home=1 kind=uncached; "+
			"buffer first Node = {second, 5}; buffer second Node = {first, 6} kind=host; buffer unrelated u32; set head@1 = first; set scale@1 = 3")
		specs, warnings := record(t, "", func(r *capture.Recorder) { r.Start(launches[0], 0, p.Memory) })
		again := testkit.Must(specs[0].Plan())
		was, is := launches[0], dispatches(again)[0]
		testkit.Equal(t, "shape", fmt.Sprint(is.Device, is.Base, is.Grid, is.Block, is.LDSBytes, is.Resident), fmt.Sprint(1, was.Base, was.Grid, was.Block, 16, 2))
		testkit.Equal(t, "arguments", is.Arguments, was.Arguments)
		for _, a := range p.Memory.All() {
			b := again.Memory.Find(a.Base)
			if same := b != nil && bytes.Equal(a.Bytes, b.Bytes) && a.Home == b.Home && a.Kind == b.Kind; same == (a.Name == "unrelated") {
				t.Errorf("%s comes back as %+v", a.Name, b)
			}
		}
		testkit.Equal(t, "warnings", warnings, nil)
	}
}

func TestTheSmallestLaunchesAreKept(t *testing.T) {
	p, launches := program(t, plain, "kernel=produce block=64 args=(p); buffer p i32; launch grid=9; launch grid=3; launch grid=1; launch grid=4; launch consume grid=1")
	specs, _ := record(t, "prod", func(r *capture.Recorder) {
		for _, d := range launches {
			r.Start(d, 0, p.Memory)
			r.End(d)
		}
	})
	var got []string
	for _, s := range specs {
		got = append(got, fmt.Sprint(s.Name(), " ", dispatches(testkit.Must(s.Plan()))[0].Grid))
	}
	testkit.Equal(t, "launches", got, []string{"produce/grid 3", "produce/workgroup 1"})
}

func TestWhatRanTogetherKeepsItsOrderAndItsCopies(t *testing.T) {
	p, launches := program(t, plain, "kernel=wait grid=1 block=1 args=(p); buffer p i32[64] kind=fine; buffer q i32; launch; launch produce; launch consume; launch produce args=(q)")
	wait, produce, consume, apart := launches[0], launches[1], launches[2], launches[3]
	for _, ordered := range []bool{true, false} {
		buffer := p.Memory.Nearest(0x1000_0000_0000)
		buffer.Bytes[128] = 0
		specs, _ := record(t, "wait", func(r *capture.Recorder) {
			r.Start(wait, "a", p.Memory)
			r.Start(apart, "e", p.Memory)
			if r.Start(produce, "b", p.Memory); ordered {
				r.End(produce)
			}
			r.Start(consume, "c", p.Memory)
			buffer.Bytes[128] = 1
			r.Wrote(buffer.Base+128, 1, "d", p.Memory)
		})
		result := testkit.Must(check.Run(t.Context(), specs[0], check.Options{Workers: 1}))
		if count := len(dispatches(testkit.Must(specs[0].Plan()))); count != 3 || (result.Verdict == finding.Verified) != ordered {
			t.Errorf("ordered %v: %d launches, %s: %+v", ordered, count, specs[0], result)
		}
	}
}

func TestWhatCannotBeCapturedIsNamed(t *testing.T) {
	p, launches := program(t, plain, "kernel=produce grid=2 block=64 args=(p); buffer p i32")
	launches[0].Grid[0] = launch.MaxWaves + 1
	for kernel, want := range map[string]string{"": "was not captured: it has more than 16384 waves", "absent": `no kernel that ran has "absent"`} {
		if specs, warnings := record(t, kernel, func(r *capture.Recorder) { r.Start(launches[0], 0, p.Memory) }); specs != nil || !strings.Contains(fmt.Sprint(warnings), want) {
			t.Errorf("got %v and %q, want %q", specs, warnings, want)
		}
	}
	if _, err := capture.New(filepath.Dir(testkit.Write(t, "mine", "")), ""); err == nil {
		t.Error("a folder with files in it was taken")
	}
}

func TestALaunchThatWaitedForTheHostIsSetAside(t *testing.T) {
	p, launches := program(t, plain, "kernel=wait grid=1 block=1 args=(p); buffer p i32[64] kind=host; launch; launch produce")
	specs, warnings := record(t, "", func(r *capture.Recorder) {
		for _, d := range launches {
			r.Start(d, 0, p.Memory)
			r.End(d)
		}
	})
	if len(specs) != 1 || specs[0].Name() != "produce/workgroup" || len(warnings) != 1 || !strings.Contains(warnings[0], "waits for a host thread") {
		t.Errorf("got %v and %q", specs, warnings)
	}
}
