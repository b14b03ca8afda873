package baseline

import (
	"cmp"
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
// which stands on one of the finding's lines or among the comment lines directly above it.
// A comment that is meant for the finding, but lacks the rule or the reason, is an error and suppresses nothing.
func Suppressed(f finding.Finding, sources source.Files) (reason string, err error) {
	for _, line := range f.Lines() {
		reason, malformed := suppressedAt(line, f.Kind, sources)
		if reason != "" {
			return reason, nil
		}
		err = cmp.Or(err, malformed)
	}
	return "", err
}

func suppressedAt(start finding.Location, kind finding.Kind, sources source.Files) (reason string, err error) {
	for at := start; ; at.Line-- {
		line, ok := sources.Line(at)
		if !ok || at != start && !onlyComment.MatchString(line) {
			return "", err
		}
		match := suppression.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		rules := ruleName.FindAllString(match[1], -1)
		reason = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(match[2]), "*/"))
		named := slices.Contains(rules, string(kind))
		if named && reason != "" {
			return reason, nil
		}
		if named || len(rules) == 0 {
			err = fmt.Errorf("%s:%d: a suppression needs its rule and a reason: // wavecheck-ignore %s: REASON", at.File, at.Line, kind)
		}
	}
}
