package plan

import (
	"fmt"
	"strings"
)

// Extent is a size in three dimensions, none of them 0.
type Extent [3]uint32

func (e Extent) String() string {
	text := fmt.Sprintf("%dx%dx%d", e[0], e[1], e[2])
	return strings.TrimSuffix(strings.TrimSuffix(text, "x1"), "x1")
}

// Count multiplies the sizes. It stops growing far above every limit, so that it cannot overflow.
func (e Extent) Count() int {
	const ceiling = 1 << 50
	return int(min(float64(e[0])*float64(e[1])*float64(e[2]), ceiling))
}
