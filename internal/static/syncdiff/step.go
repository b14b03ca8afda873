package syncdiff

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

const wordBytes = 4

// step is an instruction that accesses shared memory or orders such accesses.
type step struct {
	*origin
	object   string // what an access goes into; empty if that is not known
	position uint64 // the same for all copies of one place in the source, inlined along one chain of calls
	line     int32  // of the function that is being compared, through which the step is reached
	meaning  access.Access

	kind   kind
	traits traits
	atomic isa.AtomicOp
	bytes  uint8
	// extent is the span of an access and its nearest neighbour, which may be another piece of one wider access.
	extent uint8
	// deliberate holds the counters that a wait drains although no register needs it.
	deliberate counters
	// spares says, for each counter, how many steps back the accesses reach that a partial wait leaves outstanding.
	spares [access.NumCounters]uint16
	// before and after are the fences that stand right next to an access.
	before, after fences
}

// origin is where a step comes from. Inlined copies share it.
type origin struct {
	function *function
	address  uint64
	code     [12]byte
	location finding.Location
	column   int32
	emulates string // the operation that a retry loop does, if that is known
}

type kind uint8

const (
	load kind = iota
	store
	readModifyWrite
	writeBack
	barrier
	invalidate
	wait
)

func (k kind) String() string {
	return [...]string{"load", "store", "atomic", "write-back", "barrier", "invalidate", "wait"}[k]
}

func (k kind) isAccess() bool { return k <= readModifyWrite }

func (k kind) writes() bool { return k == store || k == readModifyWrite }

type traits uint16

const (
	marked traits = 1 << iota // an atomic, or an access whose policy differs from a plain one's
	scalar
	inLDS
	inVariable
	inLoop
	polled
	polledForever // by a loop that nothing else ends
	retried       // a compare-and-swap in a retry loop
	blindSwap     // a swap that returns nothing
	afterAcquire
	ownsFence     // an access whose release comes from the same place in the source
	doubtful      // a deliberate wait that may be for a register, or a volatile load, after all
	awaited       // an access behind a deliberate wait that is not doubtful
	nearlyAwaited // a plain store that only one to the other memory, global or LDS, parts from a wait
	attached      // a fence that is shown as the order of an access
)

func (s *step) is(t traits) bool { return s.traits&t == t }

// synchronises reports whether an access is more than a plain one.
func (s *step) synchronises() bool { return s.traits&(marked|polled) != 0 }

// fence is one way of ordering two accesses.
type fence uint8

const (
	writesBackDie fence = iota
	writesBackDevice
	waits
	invalidatesFirstLevel
	invalidatesGL1
	invalidatesScalar
	invalidatesForAgent
	invalidatesDevice
	meetsWorkgroup
	numFences
)

// fences is a set of them.
type fences uint16

const (
	writeBacks    fences = 1<<writesBackDie | 1<<writesBackDevice
	invalidations fences = 1<<(invalidatesDevice+1) - 1<<invalidatesFirstLevel
)

func (set fences) has(f fence) bool { return set&(1<<f) != 0 }

// fences returns the ways in which a step orders others.
func (s *step) fences() (set fences) {
	add := func(f fence, holds bool) {
		if holds {
			set |= 1 << f
		}
	}
	switch m := &s.meaning; s.kind {
	case writeBack:
		add(writesBackDie, m.WritesBack&access.DieL2 != 0)
		add(writesBackDevice, m.WritesBack&access.DeviceL2 != 0)
	case invalidate:
		add(invalidatesFirstLevel, m.Invalidates&access.FirstLevel != 0)
		add(invalidatesGL1, m.Invalidates&access.GL1 != 0)
		add(invalidatesScalar, m.Invalidates&access.ScalarCache != 0)
		add(invalidatesDevice, m.Invalidates&access.DeviceL2 != 0)
		add(invalidatesForAgent, m.Scope >= access.Agent)
	default:
		add(waits, s.deliberate != 0)
		add(meetsWorkgroup, s.kind == barrier)
	}
	return set
}

func (o *origin) site() finding.Site {
	var in isa.Inst
	isa.NewDecoder(o.function.build.target, o.function.waveSize).Decode(&in, o.code[:], o.address)
	return finding.Site{Function: o.function.name(), Address: o.address, Instruction: in.String()}
}

func (s *step) place() finding.Place {
	return finding.Place{Location: s.location, Column: int(s.column), Address: s.address, What: s.kind.String()}
}

// subject names an access in a message.
func (s *step) subject() string {
	what := s.kind.String()
	if s.kind == readModifyWrite {
		what = "atomic " + s.atomic.String()
	}
	if !s.kind.isAccess() || s.object == "" || isArgumentRegister(s.object) {
		return "the " + what
	}
	return "the " + what + [...]string{load: " from ", store: " to ", readModifyWrite: " on "}[s.kind] + s.object
}

func (s *step) anOperation() string {
	if s.kind == readModifyWrite {
		return "an atomic " + s.atomic.String()
	}
	return "a " + s.kind.String()
}

// numSites counts the places in the source that the steps which match come from.
func numSites(steps []*step, matches func(*step) bool) int {
	positions := map[uint64]struct{}{}
	for _, s := range steps {
		if matches(s) {
			positions[s.position] = struct{}{}
		}
	}
	return len(positions)
}

func anyStep(*step) bool { return true }

func filter(steps []*step, matches func(*step) bool) (kept []*step) {
	for _, s := range steps {
		if matches(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// prefer returns the steps that match, or all if none does.
func prefer(steps []*step, matches func(*step) bool) []*step {
	if preferred := filter(steps, matches); len(preferred) > 0 {
		return preferred
	}
	return steps
}
