package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/report"
)

// A quick job shows no progress at all.
const terminalInterval, logInterval = 500 * time.Millisecond, 5 * time.Second

// progress shows a bar on a terminal, and elsewhere prints a line now and then.
type progress struct {
	mutex       sync.Mutex
	total, done int
	latest      *launch.Spec
	counts      check.Progress

	stopped chan struct{}
	drawing sync.WaitGroup
}

func startProgress(total int, shown bool) *progress {
	p := &progress{total: total, stopped: make(chan struct{})}
	if shown && isTerminal(os.Stderr) {
		p.drawing.Go(p.drawBar)
	} else if shown {
		p.drawing.Go(p.log)
	}
	return p
}

func (p *progress) stop() {
	close(p.stopped)
	p.drawing.Wait()
}

func (p *progress) Advanced(spec *launch.Spec, counts check.Progress) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.latest, p.counts = spec, counts
}

func (p *progress) Finished(spec *launch.Spec) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.done++; p.latest == spec {
		p.latest = nil
	}
}

func (p *progress) status() (done int, text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.latest == nil {
		return p.done, "checking"
	}
	count := report.Plural(p.counts.States, "state")
	if p.counts.States == 0 {
		count = report.Plural(p.counts.Samples, "schedule")
	}
	return p.done, fmt.Sprintf("%.24s on %s: %s, %s", p.latest.Name(), p.latest.Kernel().Object.Target, p.counts.Phase, count)
}

// wait reports false once the job has ended.
func (p *progress) wait(interval time.Duration) bool {
	select {
	case <-p.stopped:
		return false
	case <-time.After(interval):
		return true
	}
}

func (p *progress) drawBar() {
	bar := progressbar.NewOptions(p.total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(10), progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish(),
		progressbar.OptionUseANSICodes(true))
	for p.wait(terminalInterval) {
		done, text := p.status()
		// A line that wraps could not be drawn over.
		if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
			text = fmt.Sprintf("%.*s", max(0, width-len(fmt.Sprintf(" 100%% |==========| (%d/%[1]d)  ", p.total))), text)
		}
		bar.Describe(text)
		_ = bar.Set(done)
	}
	_ = bar.Clear()
}

// log slows down, so that a long job leaves a short log.
func (p *progress) log() {
	for interval := logInterval; p.wait(interval); interval = min(2*interval, time.Minute) {
		done, text := p.status()
		fmt.Fprintf(os.Stderr, "%d of %s done; %s\n", done, report.Plural(p.total, "check"), text)
	}
}
