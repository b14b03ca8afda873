package launch

import "github.com/wavecheck/wavecheck/internal/gpu/target"

// A launch past one of these limits is refused before anything is allocated for it.
const (
	maxDevices      = 16
	maxBlock        = 1024
	maxWaves        = 1 << 14
	maxMemoryBytes  = 256 << 20
	maxKernargBytes = 1 << 20
	maxSteps        = 1024
	maxBuffers      = 1024
	maxCases        = 1024
	maxNesting      = 32
	maxKeys         = 20_000 // the TOML decoder compares each key with all the others of its table
	maxKeyBytes     = 1024
	maxFileBytes    = 16 << 20
)

// MaxLDSBytes is the most that one workgroup can have.
func MaxLDSBytes(gpu *target.Target) int {
	switch gpu.Name {
	case "gfx950":
		return 160 << 10
	case "gfx1250":
		return 320 << 10
	}
	return 64 << 10
}
