package input

import (
	"bytes"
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
	// The keys are there if the release passes these pointers after the kernel's own arguments.
	GlobalScratch  *int `json:"global_scratch_size"`
	ProfileScratch *int `json:"profile_scratch_size"`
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
