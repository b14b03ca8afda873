package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// WriteProfiles prints a table for each function, or JSON.
func WriteProfiles(w io.Writer, format Format, profiles []finding.Profile) error {
	if format == JSON {
		return WriteJSON(w, struct {
			Version   int               `json:"version"`
			Functions []finding.Profile `json:"functions"`
		}{Version, profiles})
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, p := range profiles {
		fmt.Fprintf(table, "%s on %s\n", printable(p.Function), printable(p.TargetID))
		if len(p.Accesses) > 0 {
			fmt.Fprintln(table, "  place\taccess\tobject\tbytes\tscope\torder\tsites\tcaches")
		}
		for _, entry := range p.Accesses {
			fmt.Fprintln(table, "  "+strings.Join(profileColumns(entry), "\t"))
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintf(table, "listed %s\n", Plural(len(profiles), "function"))
	return table.Flush()
}

func profileColumns(e finding.ProfileEntry) []string {
	place, operation := fmt.Sprintf("%#x", e.Sites[0].Address), e.Operation
	if e.Location.Line != 0 {
		place = fmt.Sprintf("%s:%d", filepath.Base(e.Location.File), e.Location.Line)
	}
	switch {
	case e.Emulated:
		operation += ", emulated"
	case strings.HasPrefix(operation, "atomic"):
		operation += ", native"
	}
	if e.Polled {
		operation += ", polled"
	}
	columns := []string{place, operation, e.Object, strings.TrimLeft(fmt.Sprint(e.Bytes), "0"), e.Scope, e.Order, fmt.Sprint(len(e.Sites)), e.Policy}
	for i, column := range columns {
		columns[i] = cmp.Or(printable(column), "-")
	}
	return columns
}
