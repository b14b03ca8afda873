package cli

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/report"
)

// checkKinds describes the failures that running a kernel can show, for explain and for SARIF.
var checkKinds = map[finding.Kind]report.Rule{
	finding.WaitHazard: {
		Title: "A register is used before the wait that covers its load",
		Help: `The instruction may see the register's old value or the loaded one. The compiler waits for its own
loads, so look for a load in inline assembly, and put its wait in the same statement.
`,
	},
	finding.BadBarrier: {
		Title: "A signal of a split barrier has no wait of its own",
		Help: `From gfx12 on, a wave signals a barrier and then waits for it. If it signals again, or ends, before that
wait, what the barrier does is undefined. Look for a path that skips the wait, such as a loop's exit.
`,
	},
	finding.BadAccess: {
		Title: "An access is out of bounds, unmapped, read-only or a misaligned atomic",
		Help: `If every schedule does this, the launch's buffers may be too small for its grid. If only some do,
an index or a pointer was read before the write that makes it valid.
`,
	},
	finding.RefusedLaunch: {
		Title: "HIP refused a launch, and the program never read the error",
		Help: `The kernel did not run, so its results are whatever the memory held. A launch by <<<>>> returns
nothing: call hipGetLastError after it, before any other HIP call.
`,
	},
	finding.Assertion: {
		Title: "An assertion fails, or a result is not the one that the launch expects",
		Help: `A wave trapped or entered __assert_fail, or the run ended with other values than expect gives.
In the run, a step that "misses" another is a read that did not see that write.
`,
	},
	finding.Nondeterminism: {
		Title: "Two schedules leave different outputs",
		Help: `Only --deterministic reports this. If some variables may differ, name the others with outputs in
the launch. --outcomes lists the final values.
`,
	},
	finding.Hang: {
		Title: "The launch reaches a state from which no run ends",
		Help: `Typical causes: lanes of one wave contend for a lock, a workgroup waits for one that is not
resident, or a flag is never written.
`,
	},
	finding.Stall: {
		Title: "A run ends only if a cache happens to evict a line or write it back",
		Help: `A loop keeps reading a stale copy, or the value that it waits for stays in another cache. On hardware
this shows as a long delay or a hang. Make both sides atomic, at a scope that covers both.
`,
	},
	finding.Livelock: {
		Title: "A run can always end, but waves can keep defeating each other",
		Help: `Every wave keeps running, and yet the same steps can repeat for ever. Real timing usually breaks the
cycle, so this is a warning. Take locks in one order, or back off.
`,
	},
	finding.MissingAcquire: {
		Title: "A load can find an old line in a cache, because no acquire comes before it",
		Help: `A small launch may pass only because its caches start empty. Put an acquire between the read of the
flag and the read of the data. Where no acquire could remove the line, this is a warning, and names the
kind of memory that would.
`,
	},
	finding.NothingAsserted: {
		Title: "The kernel has assertions, but none was checked",
		Help: `No run of the launch reaches one, or NDEBUG has removed them. The verdict still covers races, bounds
and progress.
`,
	},
	finding.Race: {
		Title: "Nothing orders two accesses to one byte, and they are not both atomic",
		Help: `One is a write, and the other a plain load or a write of another value. It is an error if a result
changes with their order, and a warning if none did. Put a barrier, or a release and an acquire, between
them, or make both atomic.
`,
	},
	finding.ProgramFailure: {
		Title: "The program exits with another status than 0, or is killed",
		Help: `Only run reports this. The loads that missed a write in that run are listed, in case one is the cause.
No baseline or comment accepts it.
`,
	},
	finding.UnwrittenRead: {
		Title: "A result depends on memory that nobody wrote",
		Help: `LDS, scratch and new device memory hold whatever was there before. Write it first, or clear it with
hipMemset. A load whose value is dropped, or only copied, is no error.
`,
	},
	finding.DivergentBarrier: {
		Title: "Lanes skip a barrier and reach a later one",
		Help: `A barrier counts waves, so lanes that take another branch meet their workgroup at another barrier than
the source suggests. Move the barrier out of the branch.
`,
	},
	finding.MissingFence: {
		Title: "A flag or a lock hands over volatile data with no fence",
		Help: `Volatile orders nothing in the source. The hand-over works here only because the compiler waits after
each volatile access on this target. Add the release or the acquire that the report names.
`,
	},
	finding.WaitState: {
		Title: "An instruction comes sooner after another than the hardware allows",
		Help: `The compiler pads its own instructions, but cannot see into inline assembly. Add the s_nop that the
report asks for.
`,
	},
}
