package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/check/capture"
	"github.com/wavecheck/wavecheck/internal/report"
)

// captureFlags says which launches run saves for check.
type captureFlags struct {
	folder, kernel string
	recorder       *capture.Recorder
}

func addCaptureFlags(cmd *cobra.Command) *captureFlags {
	c := &captureFlags{}
	cmd.Flags().StringVar(&c.folder, "capture", "", "save each kernel's smallest launches in the new folder `DIR`, for wavecheck check DIR")
	cmd.Flags().StringVar(&c.kernel, "kernel", "", "capture only the kernels whose names contain `NAME`")
	return c
}

// start returns nil if nothing is to be captured.
func (c *captureFlags) start() (_ *capture.Recorder, err error) {
	switch {
	case c.folder != "":
		c.recorder, err = capture.New(c.folder, c.kernel)
	case c.kernel != "":
		err = errors.New("--kernel needs --capture")
	}
	return c.recorder, err
}

// finish adds what was left out to a report.
func (c *captureFlags) finish(ctx context.Context, r *report.Report) error {
	if c.recorder == nil {
		return nil
	}
	files, warnings, err := c.recorder.Close(ctx)
	if r.Warnings = append(r.Warnings, warnings...); err != nil {
		return fmt.Errorf("--capture: %w", err)
	}
	if files > 0 {
		fmt.Fprintf(os.Stderr, "captured %s: wavecheck check %s\n", report.Plural(files, "launch file"), shellescape.Quote(c.folder))
	}
	return nil
}
