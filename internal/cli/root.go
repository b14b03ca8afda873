// Package cli turns flags into calls.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavecheck/wavecheck/internal/report"
)

// exitStatus ends a command that has already printed its results.
type exitStatus int

const (
	exitFound    exitStatus = 1
	exitBadInput exitStatus = 2
	exitUnjudged exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	// Without this, a reader that leaves early, such as head, would end the process before it removes its temporary files.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := newRootCommand().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) {
		return 128 + int(syscall.SIGPIPE)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "wavecheck: interrupted before there were results")
		return int(exitUnjudged)
	}
	report.PrintError(os.Stderr, err)
	return int(exitBadInput)
}

const rootHelp = `Find synchronisation bugs in AMD GPU machine code, with no GPU.

Exit status:
  0  nothing was found
  1  an error was found, or a warning with --fail-on warning
  2  bad usage or input
  3  nothing was found, but something could not be judged`

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "wavecheck",
		Short:   "Find synchronisation bugs in AMD GPU machine code, with no GPU",
		Long:    rootHelp,
		Version: version(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return errors.New("no command is named\n\n" + cmd.UsageString())
		},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown && cmd.Flags().Lookup("define") != nil {
			err = fmt.Errorf("%w\nflags for clang, other than -D and -I, go after --", err)
		}
		return fmt.Errorf("%w\nsee %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newCheckCommand(),
		newFixCommand(),
		newAuditCommand(),
		newDiffCommand(),
		newProfileCommand(),
		newDisasmCommand(),
		newExplainCommand(),
		newMigrateCommand(),
		newGuardCommand(),
		newMergeCommand(),
		newRunCommand(),
		newVersionCommand(),
	)
	return root
}
