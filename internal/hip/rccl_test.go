//go:build thirdparty

package hip_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/hip"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// folderFrom returns the path in a variable that `make evidence` sets.
func folderFrom(t *testing.T, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Fatalf("%s is not set: run `make evidence`", variable)
	}
	return os.Getenv(variable)
}

func rcclLibrary(t *testing.T) string {
	return filepath.Join(folderFrom(t, "RCCL"), "lib/x86_64-linux-gnu/librccl.so.1")
}

// buildCollectives links against a copy of RCCL, and the newer C library that it needs.
func buildCollectives(t *testing.T, library string) string {
	t.Helper()
	program, libc := filepath.Join(t.TempDir(), "collectives"), folderFrom(t, "SID_LIBC")
	output, err := exec.CommandContext(t.Context(), "g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-D__HIP_PLATFORM_AMD__",
		"-isystem", folderFrom(t, "ROCM_PATH")+"/include", "-isystem", folderFrom(t, "RCCL")+"/include", "-o", program,
		"testdata/collectives.cpp", library, "-Wl,--unresolved-symbols=ignore-all,--export-dynamic,--disable-new-dtags", "-fPIC",
		"-Wl,--dynamic-linker="+libc+"/ld-linux-x86-64.so.2,-rpath,"+libc+":"+filepath.Dir(library)).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// TestRCCL runs four collectives of 300 floats on each target, under each protocol that RCCL has there.
func TestRCCL(t *testing.T) {
	program := buildCollectives(t, rcclLibrary(t))
	t.Setenv("RCCL_LL128_FORCE_ENABLE", "1")
	t.Setenv("NCCL_DEBUG", "INFO")
	t.Setenv("NCCL_DEBUG_SUBSYS", "TUNING")
	for _, c := range []struct{ target, protocols string }{
		{"gfx90a", "LL LL128 SIMPLE"}, {"gfx942", "LL LL128 SIMPLE"}, {"gfx1100", "LL SIMPLE"}, {"gfx1201", "LL SIMPLE"},
	} {
		for protocol := range strings.FieldsSeq(c.protocols) {
			for _, ranks := range []string{"together 2 300 20", "apart 2 300 20", "together 4 300 20", "apart 4 300 20", "together 2 300 1 graph"} {
				t.Run(fmt.Sprint(c.target, "/", protocol, "/", ranks), func(t *testing.T) {
					runCollectives(t, c.target, protocol, append([]string{program}, strings.Fields(ranks)...))
				})
			}
		}
	}
}

var chosenProtocol = regexp.MustCompile(`(\w+): \d+ Bytes -> Algo \w+ proto (\w+)`)

func runCollectives(t *testing.T, target, protocol string, command []string) {
	t.Setenv("NCCL_PROTO", protocol)
	// Send and receive go by size alone, and have no LL128.
	if protocol != "LL" {
		t.Setenv("NCCL_P2P_LL_THRESHOLD", "0")
	}
	results, printed := run(t, hip.Options{Target: target, Devices: 4}, command...)
	if results.Summary.Passed != 1 || strings.Count(printed, " is right\n") != 4 {
		t.Errorf("%v\n%s", results.Summary, printed)
	}
	for _, r := range results.Results {
		for _, f := range r.Findings {
			t.Errorf("%v: %s: %s\n%s\n%+v", f.Location, f.Severity, f.Message, f.Cause, f.Sites)
		}
	}
	// RCCL falls back to another protocol without a word.
	chosen := map[string]bool{}
	for _, match := range chosenProtocol.FindAllStringSubmatch(printed, -1) {
		chosen[match[1]+" "+match[2]] = true
	}
	if want := map[string]bool{"AllReduce " + protocol: true, "ReduceScatter " + protocol: true, "AllGather " + protocol: true}; !maps.Equal(chosen, want) {
		t.Errorf("RCCL chose %v", chosen)
	}
}

// A mutation changes the code at a poll of the LL protocol, and returns the address of the instruction to blame.
type mutation func(code []byte, fromPoll []isa.Inst) uint64

func loseNontemporal(code []byte, fromPoll []isa.Inst) uint64 {
	const nontemporalBit = 1 << 17
	binary.LittleEndian.PutUint32(code, binary.LittleEndian.Uint32(code)&^nontemporalBit)
	return fromPoll[0].Addr
}

func loseWait(code []byte, fromPoll []isa.Inst) uint64 {
	const nop = 0xbf800000
	wait := fromPoll[slices.IndexFunc(fromPoll, func(in isa.Inst) bool { return in.String() == "s_waitcnt vmcnt(0)" })]
	binary.LittleEndian.PutUint32(code[wait.Addr-fromPoll[0].Addr:], nop)
	return fromPoll[0].Addr
}

func TestWeakenedRCCL(t *testing.T) {
	// Debian's build refuses to start on a gfx950. A topology that names another GPU gets past that; the code is still gfx950's.
	t.Setenv("NCCL_TOPO_FILE", testkit.Write(t, "topology.xml", `<system version="2"><cpu numaid="0">
<pci busid="0000:01:00.0"><gpu dev="0" gcn="gfx942"/></pci><pci busid="0000:02:00.0"><gpu dev="1" gcn="gfx942"/></pci></cpu></system>`))
	t.Setenv("NCCL_PROTO", "LL")
	for kind, mutate := range map[finding.Kind]mutation{finding.Stall: loseNontemporal, finding.WaitHazard: loseWait} {
		t.Run(string(kind), func(t *testing.T) {
			library, lines := weaken(t, mutate)
			f := firstFinding(t, hip.Options{Target: "gfx950", Devices: 2}, buildCollectives(t, library), "together", "2", "300", "20")
			named := slices.ContainsFunc(f.Trace, func(s finding.Step) bool { return lines[s.Location] })
			if t.Logf("%v: %s\n%s\n%s", f.Location, f.Message, f.Cause, f.Fix); f.Kind != kind || !named {
				t.Errorf("got %s, want %s at one of %v", f.Kind, kind, lines)
			}
		})
	}
}

// weaken returns a copy of RCCL with only its gfx950 code, whose polls in the sums of floats are changed, and their lines.
func weaken(t *testing.T, mutate mutation) (string, map[finding.Location]bool) {
	t.Helper()
	library := testkit.Must(os.ReadFile(rcclLibrary(t)))
	section := testkit.Must(elf.NewFile(bytes.NewReader(library))).Section(".hip_fatbin")
	var object *codeobj.Object
	isGFX950 := func(id string) bool { return strings.HasPrefix(id, "gfx950") }
	for o, err := range codeobj.Read("RCCL", io.NewSectionReader(section, 0, int64(section.Size)), isGFX950) {
		object = testkit.Must(o, err)
		break
	}
	lines := map[finding.Location]bool{}
	for _, function := range object.Functions {
		if !strings.Contains(function.Name(), "<float, FuncSum<float>, ProtoLL,") {
			continue
		}
		all := isa.NewDecoder(object.Target, object.Target.WaveSize()).Append(nil, function.Code, function.Address)
		for i, in := range all {
			if strings.HasPrefix(in.String(), "global_load_dwordx4") && strings.HasSuffix(in.String(), " nt") {
				lines[object.Location(mutate(function.Code[in.Addr-function.Address:], all[i:]))] = true
			}
		}
	}
	if len(lines) == 0 {
		t.Fatal("found no poll")
	}
	copy(library[section.Offset:][:section.Size], object.File())
	return testkit.Write(t, "librccl.so.1", string(library)), lines
}
