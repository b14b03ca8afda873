package launch

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// mapManaged makes a buffer on the host of each __managed__ variable. The image holds only its initial contents,
// and a pointer that the runtime sets.
func (p *planner) mapManaged() error {
	for _, initial := range p.object.Variables {
		symbol, isManaged := strings.CutSuffix(initial.Symbol, ".managed")
		if !isManaged {
			continue
		}
		i := slices.IndexFunc(p.object.Variables, func(v *codeobj.Variable) bool { return v.Symbol == symbol && v.Size == 8 })
		if i < 0 {
			continue
		}
		pointer := p.object.Variables[i]
		t := variableType(p.object, &codeobj.Variable{Symbol: symbol, Size: initial.Size})
		r, err := p.allocate(buffer{name: pointer.SourceName(), kind: target.Host}, t)
		if err != nil {
			return p.blame(p.at, pointer.Name(), err)
		}
		p.space.Flat().Read(imageBase(0)+initial.Address, r.bytes)
		for device := range p.devices {
			p.space.Flat().Write(imageBase(device)+pointer.Address, binary.LittleEndian.AppendUint64(nil, r.addr))
		}
	}
	return nil
}

// gridBarrier returns what the device libraries' grid.sync() counts in, if the kernel asks for it.
func gridBarrier(d *Dispatch, metadata codeobj.Metadata, at uint64) []*memory.Allocation {
	const kind = "hidden_multigrid_sync_arg"
	if !slices.ContainsFunc(metadata.Arguments, func(a codeobj.Argument) bool { return a.Kind == kind }) {
		return nil
	}
	le, info, groups := binary.LittleEndian, make([]byte, 48), extent(d.Grid).count()
	le.PutUint32(info[12:], 1)                                      // grids
	le.PutUint64(info[24:], uint64(groups*extent(d.Block).count())) // threads in all of them
	le.PutUint32(info[40:], uint32(groups))
	d.Services = map[string]uint64{kind: at}
	return []*memory.Allocation{{Name: "grid barrier", Base: at, Bytes: info, Home: d.Device, Kind: target.Uncached}}
}
