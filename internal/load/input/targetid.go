package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

var features = []string{"sramecc+", "sramecc-", "xnack+", "xnack-"}

func checkTargetID(id string) error {
	if _, err := target.Lookup(id); err != nil {
		return err
	}
	for _, feature := range strings.Split(id, ":")[1:] {
		if !slices.Contains(features, feature) {
			return fmt.Errorf("unknown feature %q in target %s (known: %s)", feature, id, strings.Join(features, ", "))
		}
	}
	return nil
}

// compatible reports whether two target IDs name one GPU, and set no feature in opposite ways.
func compatible(a, b string) bool {
	partsA, partsB := strings.Split(a, ":"), strings.Split(b, ":")
	opposite := strings.NewReplacer("+", "-", "-", "+").Replace
	return partsA[0] == partsB[0] &&
		!slices.ContainsFunc(partsA[1:], func(feature string) bool { return slices.Contains(partsB, opposite(feature)) })
}
