package process

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// Family is the processes that descend from the program. A process group would not hold them all,
// and would cost the program its terminal.
type Family struct {
	strangers []int // children from before, such as a shell's process substitution
}

// AdoptOrphans makes this process the parent of every descendant whose own parent ends.
func AdoptOrphans() (Family, error) {
	return Family{children()}, os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// KillAll ends the family, one generation at a time, and returns how many were still running.
func (f Family) KillAll() (running int) {
	for {
		left := slices.DeleteFunc(children(), func(pid int) bool { return slices.Contains(f.strangers, pid) })
		if len(left) == 0 {
			return running
		}
		for _, pid := range left {
			var status unix.WaitStatus
			if unix.Kill(pid, unix.SIGKILL) != nil || !reaped(pid, &status) {
				f.strangers = append(f.strangers, pid)
			}
			if status.Signal() == unix.SIGKILL {
				running++
			}
		}
	}
}

func reaped(pid int, status *unix.WaitStatus) bool {
	_, err := unix.Wait4(pid, status, 0, nil)
	return err == nil
}

func children() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && statusAt(folderOf(pid)).parent == os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids
}

// holds reports whether a process descends from the program. Orphans have this process for their parent, so it can tell.
func (f Family) holds(pid int) bool {
	for child, at := pid, pid; at > 1; {
		switch s := statusAt(folderOf(at)); {
		case s.parent == os.Getpid():
			return !slices.Contains(f.strangers, at)
		case s.state == "" && at != pid && statusAt(folderOf(child)).parent != at:
			at = pid // an ancestor has just ended, and its children have a new parent
		default:
			child, at = at, s.parent
		}
	}
	return false
}
