package finding

import (
	"fmt"
	"strings"
)

// The actions that keep to the hardware's timing.
var (
	// AddPadding puts the instructions in Subject, one on each line, anywhere between Other and At.
	// Count is how many wait states or vector instructions they make up, or 0 for a wait of another kind.
	AddPadding = define("add-padding", func(r Remedy) string {
		lines := strings.Split(r.Subject, "\n")
		padding := strings.Join(lines, " and ")
		if len(lines) > 2 {
			padding = fmt.Sprintf("%s %d times", lines[0], len(lines))
		}
		return fmt.Sprintf("put %s between the two; the compiler adds no padding in or around inline assembly", padding)
	})
	PairSignalWithWait = define("pair-signal-with-wait", saying("on every path, follow each signal of the barrier with one wait for it"))
)
