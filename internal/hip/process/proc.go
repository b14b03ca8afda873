package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// status is what Linux says of a process or a thread.
type status struct {
	state  string // such as R for running, or Z for ended
	parent int
	exit   syscall.WaitStatus
}

// statusAt reads a folder of /proc. The status of one that has gone is zero.
func statusAt(folder string) status {
	const stateField, parentField, exitField = 0, 1, 49
	text, _ := os.ReadFile(filepath.Join(folder, "stat"))
	// The name before these fields may hold anything, a parenthesis included.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) <= exitField {
		return status{}
	}
	parent, _ := strconv.Atoi(fields[parentField])
	exit, _ := strconv.ParseUint(fields[exitField], 10, 32)
	return status{fields[stateField], parent, syscall.WaitStatus(exit)}
}

func folderOf(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func threadsOf(pid int) []string {
	folders, _ := filepath.Glob(folderOf(pid) + "/task/*")
	return folders
}

// watcher learns how a process ends, although it is not that one's parent.
type watcher struct{ pid, descriptor int }

func watch(pid int) watcher {
	descriptor, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		descriptor = -1
	}
	return watcher{pid, descriptor}
}

func (w watcher) close() { _ = unix.Close(w.descriptor) }

// exit is for a process that has closed its socket. Before Linux 6.15, a quick parent leaves nothing to learn.
func (w watcher) exit() (exit syscall.WaitStatus, known bool) {
	if s := statusAt(folderOf(w.pid)); s.state != "" {
		return s.exit, s.exit != 0 || s.state == "Z"
	}
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	err := unix.IoctlPidfdInfo(w.descriptor, &info)
	return syscall.WaitStatus(info.Exit_code), err == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0
}

func describeExit(exit syscall.WaitStatus, known bool) string {
	switch {
	case !known:
		return "has ended"
	case exit.Signaled():
		return "was killed by " + unix.SignalName(exit.Signal())
	}
	return fmt.Sprintf("has exited with status %d", exit.ExitStatus())
}
