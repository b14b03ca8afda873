package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// Object builds a source file and opens the result, together with its optimised IR. There is none for assembly,
// at -O0, or from clang 17.
func (t *Toolchain) Object(ctx context.Context, path, targetID string) (*codeobj.Object, error) {
	folder, err := os.MkdirTemp(t.folder, "ir-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	// This is the optimiser's last pass over the whole module. A dump of it saves compiling twice.
	dumped, record := filepath.Join(folder, "ir"), filepath.Join(folder, "remarks.yaml")
	code, err := t.build(ctx, path, targetID, "-mllvm", "-print-after=rel-lookup-table-converter", "-mllvm", "-ir-dump-directory="+dumped,
		"-mllvm", "-use-unknown-locations=Enable", // or a hoisted load gets the place of the atomic before it
		"-Xclang", "-opt-record-file", "-Xclang", record, "-Xclang", "-opt-record-passes", "-Xclang", codeobj.RemarkingPasses)
	if err != nil && strings.Contains(err.Error(), "Unknown command line argument '-ir-dump-directory") {
		code, err = t.build(ctx, path, targetID)
	}
	if err != nil {
		return nil, err
	}
	o, err := codeobj.Parse(code)
	if err != nil {
		return nil, fmt.Errorf("%s, built for %s: %w", path, targetID, err)
	}
	o.Input = path
	dumps, _ := os.ReadDir(dumped) // clang makes the folder only for a dump
	if len(dumps) != 1 {
		return o, nil
	}
	module, err := os.ReadFile(filepath.Join(dumped, dumps[0].Name()))
	remarks, errRemarks := os.ReadFile(record)
	o.SetIR(string(module))
	o.SetRemarks(string(remarks))
	return o, errors.Join(err, errRemarks)
}
