package plan

import (
	"encoding/binary"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// GridBarrierArgument is the hidden argument that points to what the device libraries' grid.sync() counts in.
const GridBarrierArgument = "hidden_multigrid_sync_arg"

// GWSCounterOffset is where, from a dispatch's queue on, the word lies that stands for the counter of ds_gws_barrier.
const GWSCounterOffset = PageBytes / 2

// UsesGWS reports whether a family's grid.sync() is that instruction instead.
func UsesGWS(f target.Family) bool { return f <= target.GFX10 && f != target.GFX942 }

// Grids places a cooperative dispatch among those of one launch on several GPUs.
type Grids struct {
	Barrier                   uint64 // address of the counter that they share
	Index, Count              uint32
	ThreadsBefore, AllThreads uint64
}

// GridBarrier lays out that argument's memory at an address. A dispatch that is alone needs no Grids.
func (d *Dispatch) GridBarrier(at uint64, among *Grids) *memory.Allocation {
	if among == nil {
		among = &Grids{Count: 1, AllThreads: uint64(d.Grid.Count()) * uint64(d.Block.Count())}
	}
	layout := struct {
		Grids
		Counter, Workgroups uint64
	}{Grids: *among, Workgroups: uint64(d.Grid.Count())}
	bytes, _ := binary.Append(nil, binary.LittleEndian, layout) // its size is fixed
	return &memory.Allocation{Name: "grid barrier", Base: at, Bytes: bytes, Home: d.Device, Kind: target.Uncached}
}
