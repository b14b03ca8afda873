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

// serves reports whether code for one target ID runs on another: on the same GPU or from a generic target,
// and with no feature set in opposite ways.
func serves(offered, wanted string) bool {
	has, needs := strings.Split(offered, ":"), strings.Split(wanted, ":")
	code, err := target.Lookup(offered)
	opposite := strings.NewReplacer("+", "-", "-", "+").Replace
	return err == nil && code.RunsOn(target.Must(wanted)) &&
		!slices.ContainsFunc(has[1:], func(feature string) bool { return slices.Contains(needs, opposite(feature)) })
}
