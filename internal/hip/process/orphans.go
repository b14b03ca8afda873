package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
