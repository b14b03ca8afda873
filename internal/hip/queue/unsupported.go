package queue

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// failRunning ends the running kernels, one of which the machine cannot run, and lets the program go on.
// Processes that share the GPUs are stopped instead: the others would wait for that kernel.
func (g *GPUs) failRunning(lack verdict.UnsupportedError) error {
	if len(g.clients) > 1 {
		return lack
	}
	g.NoteUnsupported(lack)
	for _, op := range slices.Clone(g.running) {
		op.stream.client.launchFailed = true
		g.endKernel(op.Kernel.Dispatch)
	}
	g.simulation.Abandon()
	g.simulation = nil
	return nil
}

// NoteUnsupported records why a launch has failed.
func (g *GPUs) NoteUnsupported(lack verdict.UnsupportedError) {
	if !slices.Contains(g.unsupported, string(lack)) {
		g.unsupported = append(g.unsupported, string(lack))
	}
}

// takeLaunchFailure gives the first call that waits after a failed launch its error, as HIP does.
func (c *Client) takeLaunchFailure() error {
	if !c.launchFailed {
		return nil
	}
	c.launchFailed = false
	return abi.NotSupported
}
