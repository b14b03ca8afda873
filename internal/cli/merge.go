package cli

import (
	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/report"
)

func newMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge REPORT.json... [flags]",
		Short: "Join the JSON reports of check --shard or run --shard into one",
		Long: `Join the JSON reports of check --shard or run --shard into one, and exit as that command would have.
A missing shard gives exit status 3. Given one whole report, it prints it in another format.`,
		Args: somePaths,
	}
	out := addReportFlags(cmd, report.SARIF, report.HTML)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		merged, err := report.Merge(paths)
		if err != nil {
			return err
		}
		return out.finish(cmd.Context(), merged)
	}
	return cmd
}
