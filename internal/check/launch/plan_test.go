package launch_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var le = binary.LittleEndian

var built sync.Map

// kernels builds testdata/kernels.hip, once for each level of debug information.
func kernels(t testing.TB, debug string) *codeobj.Object {
	t.Helper()
	o, ok := built.Load(debug)
	if !ok {
		o = testkit.Build(t, "gfx942", "testdata/kernels.hip", debug)
		built.Store(debug, o)
	}
	return o.(*codeobj.Object)
}

// comment makes a launch comment of lines that semicolons separate.
func comment(lines string) []byte {
	return []byte("// wavecheck: " + strings.ReplaceAll(lines, ";", "\n// wavecheck:"))
}

func tryPlan(o *codeobj.Object, lines string) (*plan.Plan, error) {
	specs, err := testkit.Find(launch.Flags{}, o, comment(lines))
	if err != nil {
		return nil, err
	}
	return specs[0].Plan()
}

func planOf(t *testing.T, debug, lines string) *plan.Plan {
	t.Helper()
	p, err := tryPlan(kernels(t, debug), lines)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// pointee names what an address points to.
func pointee(p *plan.Plan, addr uint64) string {
	if a := p.Memory.Find(addr); a != nil {
		return a.ElementAt(addr).Name
	}
	return "unmapped"
}

// contents lists the scalars of an allocation that are not zero.
func contents(p *plan.Plan, name string) string {
	var scalars []string
	for _, a := range p.Memory.All() {
		for addr := a.Base; a.Name == name && addr < a.End(); {
			e := a.ElementAt(addr)
			if text := e.Format(a.Bytes[e.Offset:][:e.Size]); text != "0" && text != "0x0" {
				if e.Size == 8 && strings.HasPrefix(text, "0x") {
					text = "&" + pointee(p, le.Uint64(a.Bytes[e.Offset:]))
				}
				scalars = append(scalars, strings.TrimPrefix(e.Name, name)+"="+text)
			}
			addr += uint64(e.Size)
		}
	}
	return strings.Join(scalars, " ")
}

const idle = "kernel=idle grid=2 block=2;"

func TestInitialContents(t *testing.T) {
	for _, c := range []struct{ lines, name, want string }{
		{"buffer b u32", "b", ""},
		{"buffer b i8[3] = -2", "b", "[0]=-2 [1]=-2 [2]=-2"},
		{"buffer b u16[grid*block] = iota(10, -3)", "b", "[0]=10 [1]=7 [2]=4 [3]=1"},
		{"buffer b f32[3] = iota(0.5, 0.25)", "b", "[0]=0.5 [1]=0.75 [2]=1"},
		{"buffer b f16[3] = {1.5, -inf}", "b", "[0]=1.5 [1]=-Inf"},
		{"buffer b bf16 = 1.00390625", "b", "=16256"}, // a tie, which rounds to 1
		{"buffer b double = 3", "b", "=3"},
		{"buffer b i64 = -9223372036854775808", "b", "=-9223372036854775808"},
		{"buffer b u32[4]; set b[1:3] = 0x10", "b", "[1]=16 [2]=16"},
		{"buffer b ptr[2] = {c[1], table[1][0]}; buffer c u32[2]", "b", "[0]=&c[1] [1]=&table[1][0]"},
		{"buffer b Slot[2] = {{1, 2}, {flag=true}}", "b", "[0].value=1 [0].flag=2 [1].flag=1"},
		{"buffer b Ring = {epoch=7, slots=s}; buffer s Slot", "b", ".epoch=7 .slots=&s.value"},
		{"buffer b Counter[2] = 5", "b", "[0].count=5 [1].count=5"},
		{"buffer b unsigned long long[2] = {1ull, 0xFu}", "b", "[0]=1 [1]=15"},
		{"buffer b float[2] = {1.5f, 2.f} home=0", "b", "[0]=1.5 [1]=2"},
		{"buffer b size_t[3] = {grid, 3 * grid*block, devices}", "b", "[0]=2 [1]=12 [2]=1"},
		{"buffer b u64 = grid; buffer grid u32", "b", "=&grid"},
		{"buffer b Mode[2] = {Max, lib::Mode::Max}", "b", "[0]=-3 [1]=-3"},
		{"set packed = {3, 0x121, -1, Max}", "lib::packed", "=19 +1=18 +2=7 .mode=-3"},
		{"set table = iota", "table", "[0][1]=1 [1][0]=2 [1][1]=3"},
		{"set hidden = 4", "lib::hidden", "=4"},
		{"devices=2; set everywhere[0] = -5", "everywhere", "[0]=-5 [1]=4"},
		{"set limit = 4", "limit", "=4"},
		{"devices=2; set seeded@1 = 1", "seeded@1", "=1"},
		{"devices=3; set seeded@each = 10*device", "seeded@2", "=20"},
		{"devices=3; buffer b u32[2] = {7, device} home=each", "b@2", "[0]=7 [1]=2"},
		{"devices=3; buffer b u32 home=each; set b = 5; set b@1 = 6", "b@2", "=5"},
		{"devices=3; buffer b u32[2] home=each; buffer all ptr[devices] = b@each[1]", "all", "[0]=&b@0[1] [1]=&b@1[1] [2]=&b@2[1]"},
		{"devices=3; buffer b u32 home=each; buffer ring ptr[3] = {b@prev, b, b@next} home=each", "ring@2", "[0]=&b@1 [1]=&b@2 [2]=&b@0"},
		{"buffer b Slot = u16({1, 0, 2, 0})", "b", ".value=1 .flag=2"},
		{"devices=2; set seeded@1 = 1", "seeded@0", "=9"},
		{"devices=2", "seeded_at@1", "=&seeded@1"},
	} {
		if got := contents(planOf(t, "-g", idle+c.lines), c.name); got != c.want {
			t.Errorf("%s: %s holds %q, want %q", c.lines, c.name, got, c.want)
		}
	}
}

func firstDispatch(p *plan.Plan) *plan.Dispatch { return p.Streams[0].Operations[0].Dispatch }

func TestArgumentsAreTheSameWithAndWithoutTypes(t *testing.T) {
	const head = "kernel=mixed grid=1 block=1; buffer s u64[4];"
	typed := planOf(t, "-g", head+"args=(-1, s[2], {epoch=3, slots=s, capacity=4, scale=0.5}, 2, true)")
	bare := planOf(t, "-g0", head+"args=(-1, s[2], {u16(3), s, u32(4), f32(0.5)}, 2, 1)")
	s := le.Uint64(firstDispatch(typed).Arguments[24:])
	want, _ := binary.Append(nil, le, []uint64{0xff, s + 16, 3, s, 0x3f000000_00000004, 0x40000000_00000000, 1})
	for _, p := range []*plan.Plan{typed, bare} {
		if diff := cmp.Diff(want, firstDispatch(p).Arguments[:len(want)]); diff != "" || pointee(p, s) != "s[0]" {
			t.Errorf("the struct points to %s; arguments:\n%s", pointee(p, s), diff)
		}
	}
}

func TestASymbolGivesTheTypesOfScalars(t *testing.T) {
	o := testkit.HIP(t, "gfx942", `template <class T, class... More> __global__ void scale(T *out, T by, More...) { *out *= by; }
template __global__ void scale(float *, float);
template __global__ void scale(double *, double, float, int);
extern "C" __global__ void bare(float) {}`, "-g0")
	for lines, want := range map[string]uint64{
		"kernel=scale<float> args=(null, 2)": 0x40000000, "kernel=scale<double,float,int> args=(null, 2, 0, 0)": 0x40000000_00000000,
	} {
		p := testkit.Must(tryPlan(o, "grid=1 block=1 "+lines))
		testkit.Equal(t, lines, le.Uint64(firstDispatch(p).Arguments[8:]), want)
	}
	p := testkit.Must(tryPlan(o, "grid=1 block=1 kernel=bare args=(2.0)"))
	testkit.Equal(t, "a number with a point", le.Uint32(firstDispatch(p).Arguments), 0x40000000)
}

func TestHiddenArgumentsAndPacket(t *testing.T) {
	p := planOf(t, "-g", "kernel=sized grid=5x3 block=8x4x2 lds=100 resident=2")
	d := firstDispatch(p)
	packet := p.Memory.Find(d.Packet).Bytes
	got := fmt.Sprintf("%d %d %d %d %d %d %d", d.Arguments[:18], d.Arguments[64], packet[4:10], packet[12:24], le.Uint32(packet[28:]), d.LDSBytes, d.Resident)
	const want = "[5 0 0 0 3 0 0 0 1 0 0 0 8 0 4 0 2 0] 3 [8 0 4 0 2 0] [40 0 0 0 12 0 0 0 2 0 0 0] 164 164 2"
	if got != want || le.Uint64(packet[40:]) != d.Kernarg {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMemoryLayout(t *testing.T) {
	p := planOf(t, "-g", "kernel=one grid=1 block=1 devices=2 args=(b); buffer b u32[3] home=1 kind=fine")
	for _, a := range p.Memory.All() {
		switch a.Name {
		case "b":
			if a.Home != 1 || a.Kind != target.Fine || a.Base%256 != 0 || p.Memory.Find(a.End()) != nil {
				t.Errorf("buffer: %+v", a)
			}
		case "table@1":
			if a.Home != 1 || a.ReadOnly || pointee(p, a.End()) != "unmapped" {
				t.Errorf("variable: %+v, followed by %s", a, pointee(p, a.End()))
			}
		case "kernel arguments", ".text@0":
			if !a.ReadOnly {
				t.Errorf("%s can be written", a.Name)
			}
		}
	}
}

func TestManagedVariablesAreOneBufferOnTheHost(t *testing.T) {
	p := planOf(t, "-g", idle+"devices=2")
	for _, stream := range p.Streams {
		pointer := p.Memory.Find(stream.Operations[0].Dispatch.Base + testkit.Variable(t, p.Object, "everywhere").Address)
		if to := p.Memory.Find(le.Uint64(pointer.Bytes)); to == nil || to.Name != "everywhere" || to.Kind != target.Host {
			t.Errorf("on %s it points to %+v", stream.Name, to)
		}
	}
}

func describeStreams(p *plan.Plan) (lines []string) {
	for _, s := range p.Streams {
		for _, o := range s.Operations {
			var text string
			switch {
			case o.Dispatch != nil:
				d := o.Dispatch
				text = fmt.Sprintf("%s on %d %d %d", d.Kernel.ShortName(), d.Device, d.Grid, d.Arguments[:1])
			case o.Write != nil:
				text = fmt.Sprintf("%s writes %s %d", o.Actor, pointee(p, o.Write.Addr), o.Write.Bytes)
			case o.Await != nil:
				text = fmt.Sprintf("%s awaits %s %d", o.Actor, pointee(p, o.Await.Addr), o.Await.Bytes)
			default:
				text = fmt.Sprint(o.Actor, " copies ", pointee(p, o.Copy.From), " to ", pointee(p, o.Copy.To), " ", o.Copy.Size)
			}
			lines = append(lines, fmt.Sprintf("%s:%d: %s", s.Name, o.Location.Line, text))
		}
	}
	return lines
}

func TestStreams(t *testing.T) {
	for lines, want := range map[string][]string{
		"kernel=ranked devices=2 grid=1 block=1 args=device": {"gpu0:1: ranked on 0 [1 1 1] [0]", "gpu1:1: ranked on 1 [1 1 1] [1]"},
		idle + "launch; launch ranked args=(7) grid=3; launch stream=other": {
			"gpu0:2: idle on 0 [2 1 1] [0]", "gpu0:3: ranked on 0 [3 1 1] [7]", "other:4: idle on 0 [2 1 1] [0]",
		},
		idle + "buffer b u8[2]; await b[0] = 1; copy table[0] = table[1]; write b = {2, 3}; signal b[1] = 4 stream=host": {
			"gpu0:1: idle on 0 [2 1 1] [0]", "host:3: host awaits b[0] [1]", "host:5: host writes b[0] [2 3]",
			"host:6: copy engine writes b[1] [4]", "copy:4: copy engine copies table[1][0] to table[0][0] 8",
		},
	} {
		if diff := cmp.Diff(want, describeStreams(planOf(t, "-g", lines))); diff != "" {
			t.Errorf("%s:\n%s", lines, diff)
		}
	}
}

func TestExpectationsCoverOnlyWhatIsGiven(t *testing.T) {
	p := planOf(t, "-g", idle+"buffer b Slot[3]; expect b = {{flag=1}, {2}}; expect seeded = 0; outputs=(b[1:3], seeded)")
	var got []string
	for _, e := range p.Expected {
		got = append(got, fmt.Sprintf("%s%d %d", pointee(p, e.Addr), e.Bytes, e.Location.Line))
	}
	for _, r := range p.Outputs {
		got = append(got, fmt.Sprint(r.Name, " ", pointee(p, r.Addr), " ", r.Size))
	}
	want := []string{"b[0].flag[1 0 0 0 2 0 0 0] 3", "seeded[0 0 0 0] 4", "b[1:3] b[1].value 16", "seeded seeded 4"}
	if diff := cmp.Diff(want, got); diff != "" || contents(p, "b") != "" || contents(p, "seeded") != "=9" {
		t.Errorf("b starts as %q:\n%s", contents(p, "b"), diff)
	}
}

// badLaunches returns the comments of testdata/bad.txt, each with the message that it must get.
func badLaunches(t testing.TB) map[string]string {
	t.Helper()
	text, err := os.ReadFile("testdata/bad.txt")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]string{}
	for pair := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		lines, message, _ := strings.Cut(pair, "\n")
		cases[strings.Replace(lines, "...", idle, 1)] = message
	}
	return cases
}

func TestBadLaunchesNameTheFieldAndWhatWasExpected(t *testing.T) {
	for lines, want := range badLaunches(t) {
		debug := "-g"
		if strings.HasSuffix(lines, "// no types") {
			debug = "-g0"
		}
		if _, err := tryPlan(kernels(t, debug), lines); err == nil || !strings.HasPrefix(err.Error(), "testdata/kernels.hip:"+want) {
			t.Errorf("%s\n got %v\nwant %s", lines, err, want)
		}
	}
}

func TestTgSplitHasNoLDS(t *testing.T) {
	o := kernels(t, "-mtgsplit")
	for lines, refused := range map[string]bool{idle + "lds=0": false, idle + "lds=4": true, "kernel=sized grid=1 block=1": true} {
		if _, err := tryPlan(o, lines); refused != (err != nil) || refused && !strings.Contains(err.Error(), "tgsplit") {
			t.Errorf("%s: got the error %v", lines, err)
		}
	}
}

func TestStatementsRepeatForEachGPU(t *testing.T) {
	p := planOf(t, "-g", "kernel=one devices=3 grid=1 block=1 args=(b@next); buffer b u32 home=each kind=fine; "+
		"launch device=each stream=s; copy b = b@prev; expect b = device")
	var got []string
	for _, s := range p.Streams {
		for _, o := range s.Operations {
			if d := o.Dispatch; d != nil {
				to := p.Memory.Find(le.Uint64(d.Arguments))
				got = append(got, fmt.Sprint(s.Name, " on ", d.Device, " takes ", to.Name, " of ", to.Home))
			} else {
				got = append(got, pointee(p, o.Copy.To)+" = "+pointee(p, o.Copy.From))
			}
		}
	}
	for _, e := range p.Expected {
		got = append(got, fmt.Sprint(pointee(p, e.Addr), " is ", e.Bytes[0]))
	}
	testkit.Equal(t, "steps", got, []string{
		"s@0 on 0 takes b@1 of 1", "s@1 on 1 takes b@2 of 2", "s@2 on 2 takes b@0 of 0",
		"b@0 = b@2", "b@1 = b@0", "b@2 = b@1", "b@0 is 0", "b@1 is 1", "b@2 is 2",
	})
}
