package target

import "strconv"

// What one compute unit holds at a time. HIP calls it a multiprocessor.
const (
	ThreadsPerUnit    = 2048
	WorkgroupsPerUnit = 32
	simdsPerUnit      = 4
)

// Version splits a name such as gfx90a into 9 and 0.
func (t *Target) Version() (major, minor int32) {
	number, _ := strconv.Atoi(t.Name[len("gfx") : len(t.Name)-1])
	return int32(number / 10), int32(number % 10)
}

// RegistersPerUnit counts the 32-bit vector registers of all lanes.
func (t *Target) RegistersPerUnit() int {
	switch {
	case t.Family == GFX9:
		return 256 * 64 * simdsPerUnit
	case t.Family <= GFX10:
		return 512 * 64 * simdsPerUnit
	}
	return 768 * 64 * simdsPerUnit
}

// Workgroup is what one workgroup of a launch needs.
type Workgroup struct {
	Threads, WaveSize, VGPRs int
	LDSBytes                 uint64
}

// Occupancy is how many such workgroups one compute unit holds.
func (t *Target) Occupancy(w Workgroup) int {
	const registerGranule = 8
	registers := (max(w.VGPRs, 1) + registerGranule - 1) / registerGranule * registerGranule * w.WaveSize
	waves := min(ThreadsPerUnit/w.WaveSize, t.RegistersPerUnit()/simdsPerUnit/registers*simdsPerUnit)
	byLDS := uint64(t.MaxLDSBytes()) / max(w.LDSBytes, 1)
	return min(WorkgroupsPerUnit, waves/((w.Threads+w.WaveSize-1)/w.WaveSize), int(byLDS))
}

// MaxGrid is the most workgroups that a launch can have along each axis, by HIP's account.
var MaxGrid = [3]uint32{1<<31 - 1, 1 << 16, 1 << 16}

// HasImages reports whether the GPU has the image instructions that textures need.
func (t *Target) HasImages() bool { return t.Family != GFX942 && t.Family != GFX1250 }

// EnforcesMaxGrid reports whether more cannot run. gfx12 passes the y and z of a workgroup in 16 bits each.
func (t *Target) EnforcesMaxGrid() bool { return t.Family >= GFX12 }
