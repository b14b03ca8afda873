package hip

import "sync"

// Progress follows the runs. Its methods may be called while they go on.
type Progress struct {
	mutex          sync.Mutex
	runs, launches int
	kernel         string
}

// Status returns how many runs have ended and launches started, and the kernel of the newest.
func (p *Progress) Status() (runs, launches int, kernel string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.runs, p.launches, p.kernel
}

func (p *Progress) started(kernel string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.launches, p.kernel = p.launches+1, kernel
}

func (p *Progress) finished() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.runs++
}
