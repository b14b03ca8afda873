package launch

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// mapManaged makes a buffer on the host of each __managed__ variable. The image holds only its initial contents,
// and a pointer that the runtime sets.
func (p *planner) mapManaged() error {
	if slices.ContainsFunc(p.images, func(i image) bool { return i.data != "" }) {
		return nil // the pointers are among the data
	}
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
		p.space.Flat().Read(p.bases[0]+initial.Address, r.bytes)
		for device := range p.devices {
			p.space.Flat().Write(p.bases[device]+pointer.Address, binary.LittleEndian.AppendUint64(nil, r.addr))
		}
	}
	return nil
}
