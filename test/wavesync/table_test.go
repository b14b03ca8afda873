package wavesync_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

//go:generate go test -run TestAtomicsTable -update

var update = flag.Bool("update", false, "rewrite the manual's table of atomics")

const (
	atomicsPage = root + "/docs/wavesync-atomics.md"
	tableMarker = "<!-- The rest is written by `go generate ./test/wavesync`. -->\n"
	retryLoop   = "loop"
)

var tableTargets = []string{"gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"}

type memoryKind struct {
	name, heading string
	promises      target.Promises
}

var memoryKinds = []memoryKind{
	{"coarse", "Agent scope, `memory::coarse`", target.AgentScope | target.NoFineGrained | target.NoRemote},
	{"fine", "Agent scope, `memory::fine`", target.AgentScope | target.NoRemote},
	{"any", "System scope, `memory::any`", 0},
}

type atomicRow struct{ typeName, operation string }

func atomicRows() []atomicRow {
	var rows []atomicRow
	for _, typeName := range []string{"int32", "int64", "half", "float", "double"} {
		operations := []string{"add", "sub", "min", "max"}
		if strings.HasPrefix(typeName, "int") {
			operations = append(operations, "and", "or", "xor")
		}
		for _, operation := range operations {
			rows = append(rows, atomicRow{typeName, operation})
		}
	}
	return rows
}

// canBeNative asks the audit's own table of the hardware.
func (row atomicRow) canBeNative(gpu *target.Target, promises target.Promises) bool {
	if row.typeName == "half" {
		return false
	}
	operations := map[string][2]target.Operation{
		"int32":  {target.IntegerAdd, target.IntegerOther},
		"int64":  {target.IntegerAdd, target.IntegerOther},
		"float":  {target.AddF32, target.MinMaxF32},
		"double": {target.AddF64, target.MinMaxF64},
	}[row.typeName]
	operation := operations[1]
	if row.operation == "add" || row.operation == "sub" {
		operation = operations[0]
	}
	return slices.ContainsFunc(gpu.NativeUnder(target.Atomic{Operation: operation, ResultUsed: true}), func(needed target.Promises) bool {
		return needed&^(promises|target.IgnoreDenormals) == 0
	})
}

// atomicIn names the one atomic instruction of a kernel.
func atomicIn(t *testing.T, gpu *target.Target, kernel *codeobj.Function) string {
	t.Helper()
	var names []string
	decoder := isa.NewDecoder(gpu, gpu.WaveSize())
	var in isa.Inst
	for at := 0; at < len(kernel.Code); at += int(in.Size) {
		decoder.Decode(&in, kernel.Code[at:], uint64(at))
		mnemonic, _, _ := strings.Cut(in.String(), " ")
		if name, ok := strings.CutPrefix(mnemonic, "global_atomic_"); ok {
			names = append(names, name)
		}
	}
	if len(names) > 0 && strings.HasPrefix(names[0], "cmpswap") {
		return retryLoop
	}
	if len(names) != 1 {
		t.Fatalf("%s on %v has the atomics %v, want one", kernel.Symbol, gpu, names)
	}
	return "`" + names[0] + "`"
}

func atomicsTable(t *testing.T) string {
	objects := map[string]*codeobj.Object{}
	for _, name := range tableTargets {
		objects[name] = testkit.Build(t, name, "table/atomics.hip", append([]string{"-g0"}, strict...)...)
	}
	var table strings.Builder
	for _, kind := range memoryKinds {
		fmt.Fprintf(&table, "\n### %s\n\n| Operation | %s |\n|---|%s\n", kind.heading, strings.Join(tableTargets, " | "), strings.Repeat("---|", len(tableTargets)))
		for _, row := range atomicRows() {
			fmt.Fprintf(&table, "| %s %s |", row.typeName, row.operation)
			for _, name := range tableTargets {
				gpu, kernel := target.Must(name), kind.name+"_"+row.operation+"_"+row.typeName
				cell := atomicIn(t, gpu, testkit.Function(t, objects[name], kernel))
				if native := row.canBeNative(gpu, kind.promises); native == (cell == retryLoop) {
					t.Errorf("%s on %s is %s, but a native instruction is right there: %t", kernel, name, cell, native)
				}
				fmt.Fprintf(&table, " %s |", cell)
			}
			table.WriteString("\n")
		}
	}
	return table.String()
}

func TestAtomicsTable(t *testing.T) {
	page := read(t, atomicsPage)
	prose, _, _ := strings.Cut(page, tableMarker)
	want := prose + tableMarker + atomicsTable(t)
	if *update {
		if err := os.WriteFile(atomicsPage, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, page); diff != "" {
		t.Errorf("%s is out of date; run go generate ./test/wavesync (-want +got):\n%s", atomicsPage, diff)
	}
}
