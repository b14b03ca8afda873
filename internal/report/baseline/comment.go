package baseline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
)

var (
	suppression = regexp.MustCompile(`(?://|/\*|;|#)\s*wavecheck-ignore\b([^:]*):?(.*)`)
	ruleName    = regexp.MustCompile(`[\w-]+`)
	onlyComment = regexp.MustCompile(`^\s*(//|/\*|;|# )`)
)

// Suppressed returns the reason in a comment such as "// wavecheck-ignore stale-poll: the buffer is uncached",
// which stands on the finding's line or among the comment lines directly above it.
// A comment that is meant for the finding, but lacks the rule or the reason, is an error and suppresses nothing.
func Suppressed(f finding.Finding, sources source.Files) (reason string, err error) {
	for at := f.Location; ; at.Line-- {
		line, ok := sources.Line(at)
		if !ok || at != f.Location && !onlyComment.MatchString(line) {
			return "", err
		}
		match := suppression.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		rules := ruleName.FindAllString(match[1], -1)
		reason = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(match[2]), "*/"))
		named := slices.Contains(rules, string(f.Kind))
		if named && reason != "" {
			return reason, nil
		}
		if named || len(rules) == 0 {
			err = fmt.Errorf("%s:%d: a suppression needs its rule and a reason: // wavecheck-ignore %s: REASON", at.File, at.Line, f.Kind)
		}
	}
}
