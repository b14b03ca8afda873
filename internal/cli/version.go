package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is the version that this source is, or will be, tagged with.
const release = "0.2.0"

// version adds the commit to the release, where the go command has recorded one that is not the tagged one.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "v"+release {
		return release
	}
	commit, changed := "", ""
	for _, s := range info.Settings {
		if s.Key == "vcs.revision" {
			commit = fmt.Sprintf("+g%.7s", s.Value)
		} else if s.Key == "vcs.modified" && s.Value == "true" {
			changed = ".dirty"
		}
	}
	if commit == "" {
		return release
	}
	return release + commit + changed
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "wavecheck version", version())
			return err
		},
	}
}
