package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// TritonKernel is what Triton records in NAME.json, beside a kernel's NAME.hsaco, NAME.amdgcn and NAME.llir.
type TritonKernel struct {
	Name     string
	Warps    int `json:"num_warps"`
	LDSBytes int `json:"shared"`
	Target   struct {
		Arch     string
		WarpSize int `json:"warp_size"`
	}
	Version        string `json:"triton_version"`
	GlobalScratch  int    `json:"global_scratch_size"`
	ProfileScratch *int   `json:"profile_scratch_size"`
}

// Threads is the size of a workgroup.
func (k TritonKernel) Threads() int { return k.Warps * k.Target.WarpSize }

// HiddenPointers counts those that follow the kernel's own arguments: to scratch memory from Triton 3.3 on,
// and to the profiler's too from 3.5 on.
func (k TritonKernel) HiddenPointers() int {
	switch {
	case k.ProfileScratch != nil:
		return 2
	case k.Version >= "3.3":
		return 1
	}
	return 0
}

// ScratchBytes is how much memory those pointers must lead to, for each workgroup.
func (k TritonKernel) ScratchBytes() int {
	return max(k.GlobalScratch, *cmp.Or(k.ProfileScratch, new(0)))
}

// TritonKernelOf reads the record beside a file. It has no name if there is none.
func TritonKernelOf(path string) (kernel TritonKernel, err error) {
	const maxSize = 1 << 20
	path = strings.TrimSuffix(path, filepath.Ext(path)) + ".json"
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && (!info.Mode().IsRegular() || info.Size() > maxSize) {
		return kernel, nil
	}
	text, err := os.ReadFile(path)
	if err != nil || !bytes.Contains(text, []byte(`"num_warps"`)) {
		return kernel, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &kernel); err != nil {
		return kernel, fmt.Errorf("%s is not Triton's record of a kernel: %w", path, err)
	}
	return kernel, nil
}
