package target

import (
	"slices"
	"strings"
)

// members lists the GPUs of each generic target, as LLVM's AMDGPUUsage does.
var members = map[string]string{
	"gfx9-generic":    "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
	"gfx9-4-generic":  "gfx942 gfx950",
	"gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
	"gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
	"gfx11-generic":   "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
	"gfx12-generic":   "gfx1200 gfx1201",
}

// IsGeneric reports whether the target is no GPU, but what several have in common.
// Where they differ, it has the weaker caches and the smaller limits.
func (t *Target) IsGeneric() bool { return members[t.Name] != "" }

// GPUs returns those that run the target's code, oldest first.
func (t *Target) GPUs() (gpus []*Target) {
	if !t.IsGeneric() {
		return []*Target{t}
	}
	for name := range strings.FieldsSeq(members[t.Name]) {
		gpus = append(gpus, Must(name))
	}
	return gpus
}

// RunsOn reports whether code built for the target runs on a GPU.
func (t *Target) RunsOn(gpu *Target) bool { return t == gpu || slices.Contains(t.GPUs(), gpu) }
