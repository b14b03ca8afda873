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

	err := newRootCommand().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "wavecheck:", err)
	return int(exitBadInput)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "wavecheck",
		Short:         "Find synchronisation bugs in AMD GPU machine code, with no GPU",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand()
	return root
}
