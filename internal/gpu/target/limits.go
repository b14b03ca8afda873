package target

// MaxBlockThreads is the most threads that one workgroup can have.
const MaxBlockThreads = 1024

// MaxLDSBytes is the most that one workgroup can have.
func (t *Target) MaxLDSBytes() int {
	switch {
	case t.Name == "gfx950":
		return 160 << 10
	case t.Family == GFX1250:
		return 320 << 10
	}
	return 64 << 10
}
