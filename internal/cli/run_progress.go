package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/wavecheck/wavecheck/internal/hip"
)

// showRunProgress draws a bar of several runs on a terminal. Otherwise it prints a line now and then, ever more rarely:
// a single run's program writes to the same stream.
func showRunProgress(p *hip.Progress, total int) (stop func()) {
	interval, show, erase := logInterval, func() { fmt.Fprintln(os.Stderr, describeRunProgress(p, total)) }, func() {}
	slowest := time.Minute
	if total > 1 && isTerminal(os.Stderr) {
		bar := progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount())
		interval, slowest, erase = terminalInterval, terminalInterval, func() { _ = bar.Clear() }
		show = func() {
			runs, _, _ := p.Status()
			_ = bar.Set(runs)
		}
	}
	stopped := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for ; ; interval = min(2*interval, slowest) {
			select {
			case <-stopped:
				return
			case <-time.After(interval):
				show()
			}
		}
	})
	return func() {
		close(stopped)
		showing.Wait()
		erase()
	}
}

func describeRunProgress(p *hip.Progress, total int) string {
	runs, launches, kernel := p.Status()
	text := "wavecheck: progress: "
	if total > 1 {
		text += fmt.Sprintf("%d of %d runs done, ", runs, total)
	}
	text += fmt.Sprintf("kernels started: %d", launches)
	if launches > 0 {
		text += fmt.Sprintf(", the latest %.60s", kernel)
	}
	return text
}
