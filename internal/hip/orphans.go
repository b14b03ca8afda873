package hip

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// family is the processes that descend from the program. A process group would not hold them all,
// and would cost the program its terminal.
type family struct {
	strangers []int // children from before, such as a shell's process substitution
}

// adoptOrphans makes this process the parent of every descendant whose own parent ends.
func adoptOrphans() (family, error) {
	return family{children()}, os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// killAll ends the family, one generation at a time, and returns how many were still running.
func (f family) killAll() (running int) {
	for {
		left := slices.DeleteFunc(children(), func(pid int) bool { return slices.Contains(f.strangers, pid) })
		if len(left) == 0 {
			return running
		}
		for _, pid := range left {
			var status unix.WaitStatus
			if unix.Kill(pid, unix.SIGKILL) != nil || only(unix.Wait4(pid, &status, 0, nil)) != nil {
				f.strangers = append(f.strangers, pid)
			}
			running += int(flag(status.Signal() == unix.SIGKILL))
		}
	}
}

func children() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		// The name between the ID and the state may hold anything, a parenthesis included.
		stat, _ := os.ReadFile(path)
		var pid, parent int
		var state string
		_, idErr := fmt.Sscan(string(stat), &pid)
		_, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
		if idErr == nil && err == nil && parent == os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids
}
