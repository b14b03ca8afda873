package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/static/audit"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Print the reason, an example and the fix for a rule of audit, or list the rules",
		Long:  "Print the reason, an example and the fix for a rule of audit, or list the rules.\nIt also explains the kinds of finding that check reports, such as stall.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, rule := range audit.Rules() {
					fmt.Fprintf(table, "%s\t%s\n", rule.Name, rule.Title)
				}
				return table.Flush()
			}
			if kind, ok := checkKinds[finding.Kind(args[0])]; ok {
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n\n%s", args[0], kind.Title, kind.Help)
				return err
			}
			rule, err := audit.Lookup(args[0])
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n\n%s", rule.Name, rule.Title, rule.Help())
			}
			return err
		},
	}
	for _, rule := range audit.Rules() {
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(string(rule.Name), rule.Title))
	}
	return cmd
}
