package launch

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// In returns the same launch in another build of its source.
func (s *Spec) In(o *codeobj.Object) (*Spec, error) {
	i := slices.IndexFunc(o.Kernels, func(k *codeobj.Kernel) bool { return k.Symbol == s.kernel.Symbol })
	if i < 0 {
		return nil, fmt.Errorf("%v no longer has the kernel %s", o, s.kernel.ShortName())
	}
	return s.boundTo(o.Kernels[i : i+1])[0], nil
}
