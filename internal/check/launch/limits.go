package launch

// A launch past one of these limits is refused before anything is allocated for it.
const (
	maxDevices     = 16
	MaxWaves       = 1 << 14
	MaxMemoryBytes = 256 << 20
	maxSteps       = 1024
	maxBuffers     = 1024
	maxCases       = 1024
	maxNesting     = 32
	maxKeys        = 20_000 // the TOML decoder compares each key with all the others of its table
	maxKeyBytes    = 1024
	maxFileBytes   = 16 << 20
)
