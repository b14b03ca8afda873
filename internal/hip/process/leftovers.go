package process

import (
	"errors"
	"fmt"
	"os"
	"sync"
)

// leftovers are the temporary files that a process would have removed, had it not been killed.
type leftovers struct {
	files sync.Map // path to os.FileInfo
}

func (l *leftovers) add(path string) {
	if file, err := os.Lstat(path); err == nil {
		l.files.Store(path, file)
	}
}

// addOpenMP is for the file in which LLVM's OpenMP, and so PyTorch, marks a process as its own.
func (l *leftovers) addOpenMP(pid uint64) {
	l.add(fmt.Sprintf("/dev/shm/__KMP_REGISTERED_LIB_%d_%d", pid, os.Getuid()))
}

// remove spares another file that has since taken the name.
func (l *leftovers) remove() (err error) {
	for path, file := range l.files.Range {
		if now, absent := os.Lstat(path.(string)); absent == nil && os.SameFile(now, file.(os.FileInfo)) {
			err = errors.Join(err, os.Remove(path.(string)))
		}
	}
	return err
}
