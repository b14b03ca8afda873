package hip

import (
	"slices"
	"time"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// operation is one entry of a stream.
type operation struct {
	after     []*operation // on other streams; nil entries count as ended
	ready     func() bool  // a further condition for starting, if any
	awaits    string       // what that condition is, if only the program or its kernels can meet it
	callsHost bool
	run       func() error // nil for a marker
	kernel    *kernelLaunch

	stream  *stream
	started bool
	endedAt int64 // tick; zero until then
}

func ended(operations ...*operation) bool {
	return !slices.ContainsFunc(operations, func(op *operation) bool { return op != nil && op.endedAt == 0 })
}

// queue holds the work that a process has submitted. That work advances only while the program waits for it,
// which makes a run depend on its seed alone, and leaves undone whatever the program forgot to wait for.
type queue struct {
	busy      []*stream // those with pending operations, in a repeatable order
	pending   int
	hostCalls int   // pending operations that call the program
	ticks     int64 // the simulated clock
}

// maxPending is where submitting blocks, as it does when a hardware queue is full.
const maxPending = 1 << 14

func (q *queue) lastOperations(keep func(*stream) bool) (operations []*operation) {
	for _, s := range q.busy {
		if keep(s) {
			operations = append(operations, s.last())
		}
	}
	return operations
}

// implied returns what a stream's next operation waits for unasked: a device's null stream and its blocking streams
// wait for each other.
func (p *process) implied(s *stream) []*operation {
	null := p.devices[s.device].null
	switch {
	case s.flags&abi.StreamNonBlocking != 0:
		return nil
	case s != null:
		return []*operation{null.last()}
	}
	return p.lastOperations(func(other *stream) bool {
		return other != s && other.device == s.device && other.flags&abi.StreamNonBlocking == 0
	})
}

func (p *process) enqueue(s *stream, operations ...*operation) error {
	for _, op := range operations {
		op.stream, op.after = s, append(op.after, p.implied(s)...)
		if len(s.pending) == 0 {
			p.busy = append(p.busy, s)
		}
		s.pending = append(s.pending, op)
		p.pending++
		p.hostCalls += int(flag(op.callsHost))
	}
	return p.await(func() bool { return p.pending < maxPending })
}

func (p *process) finish(op *operation) {
	p.ticks++
	p.pending--
	p.hostCalls -= int(flag(op.callsHost))
	s := op.stream
	*op = operation{endedAt: p.ticks}
	if s.pending = s.pending[1:]; len(s.pending) == 0 {
		p.busy = slices.DeleteFunc(p.busy, func(other *stream) bool { return other == s })
	}
	p.standstill = standstill{}
}

func (q *queue) startable() (operations []*operation) {
	for _, s := range q.busy {
		if op := s.pending[0]; !op.started && ended(op.after...) && (op.ready == nil || op.ready()) {
			operations = append(operations, op)
		}
	}
	return operations
}

// advance starts one operation or runs the kernels a little, as the seed chooses. It reports false if neither can be done.
func (p *process) advance() (bool, error) {
	p.lastAdvance = time.Now()
	startable := p.startable()
	choices, choice := len(startable)+int(flag(p.canRun())), 0
	if choices == 0 {
		return false, p.judgeStandstill()
	}
	// Drawing only where there is a choice keeps the draws the same wherever the work was paused.
	if choices > 1 {
		choice = p.random.IntN(choices)
	}
	if choice == len(startable) {
		return true, p.runKernels()
	}
	op := startable[choice]
	op.started = true
	if op.kernel != nil {
		return true, p.startKernel(op)
	}
	defer p.finish(op)
	if op.run == nil {
		return true, nil
	}
	return true, op.run()
}

// drive advances the work until a condition holds. Other threads get their turn between the steps.
func (p *process) drive(done func() bool) error {
	for !done() {
		advanced, err := p.advance()
		if err != nil {
			return err
		}
		p.mutex.Unlock()
		if !advanced {
			time.Sleep(time.Millisecond)
		}
		if p.mutex.Lock(); p.stopped {
			return errStopped
		}
	}
	return nil
}

// await is drive for a thread of the program.
func (p *process) await(done func() bool) error {
	p.waitingThreads++
	defer func() { p.waitingThreads-- }()
	return p.drive(done)
}

func (p *process) awaitOperations(operations ...*operation) error {
	return p.await(func() bool { return ended(operations...) })
}

func (p *process) awaitAll() error {
	return p.awaitOperations(p.lastOperations(func(*stream) bool { return true })...)
}

// query advances the work a little, so that a loop of queries ends.
func (p *process) query(operations ...*operation) error {
	const steps = 4
	for range steps {
		if ended(operations...) {
			return nil
		}
		if _, err := p.advance(); err != nil {
			return err
		}
	}
	return abi.NotReady
}
