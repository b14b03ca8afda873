//go:build thirdparty

package hip_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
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

func TestRCCL(t *testing.T) {
	program := buildCollectives(t, rcclLibrary(t))
	for _, target := range []string{"gfx90a", "gfx942", "gfx1100", "gfx1201"} {
		for _, protocol := range []string{"LL", "LL128", "Simple"} {
			for _, arguments := range []string{"together 2 300 20", "apart 2 300 20", "together 4 300 20", "apart 4 300 20", "apart 2 300 1 graph"} {
				t.Run(fmt.Sprint(target, "/", protocol, "/", arguments), func(t *testing.T) {
					if protocol == "LL128" && strings.HasPrefix(target, "gfx1") {
						t.Skip("RCCL has no LL128 for this target")
					}
					t.Setenv("NCCL_PROTO", protocol)
					mustPass(t, hip.Options{Target: target, Devices: 4}, append([]string{program}, strings.Fields(arguments)...)...)
				})
			}
		}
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
