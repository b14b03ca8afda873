package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write replaces the files, and keeps their modes, owners and links.
// All are staged before any is replaced, because the changes belong together.
func Write(changes []Change) error {
	staged := make([]stagedFile, len(changes))
	defer func() {
		for _, s := range staged {
			s.release()
		}
	}()
	for i, c := range changes {
		if err := staged[i].stage(c); err != nil {
			return fmt.Errorf("cannot write %s, so nothing was written: %w", c.Path, err)
		}
	}
	for i, c := range changes {
		if err := staged[i].commit(c.After); err != nil {
			return fmt.Errorf("cannot replace %s, although the %d files before it were: %w", c.Path, i, err)
		}
	}
	return nil
}

// stagedFile is a file's new text, in a copy beside it.
type stagedFile struct {
	copy *renameio.PendingFile
	// original is open where a rename would split hard links or change the owner. It is then overwritten.
	original *os.File
}

func (s *stagedFile) stage(c Change) error {
	path, err := filepath.EvalSymlinks(c.Path)
	if err != nil {
		return err
	}
	current, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if string(current) != c.Before {
		return errors.New("it has changed since it was read")
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if s.copy, err = renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	if _, err := s.copy.WriteString(c.After); err != nil {
		return err
	}
	inode := info.Sys().(*syscall.Stat_t)
	if inode.Nlink == 1 && s.copy.Chown(int(inode.Uid), int(inode.Gid)) == nil {
		return s.copy.Chmod(info.Mode() &^ fs.ModeType)
	}
	if s.original, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
		return err
	}
	return s.copy.Sync()
}

func (s *stagedFile) commit(text string) error {
	if s.original == nil {
		return s.copy.CloseAtomicallyReplace()
	}
	_, err := s.original.WriteString(text)
	if err = errors.Join(err, s.original.Truncate(int64(len(text))), s.original.Sync()); err != nil {
		err, s.copy = fmt.Errorf("%w; its whole new text is in %s", err, s.copy.Name()), nil
	}
	return err
}

func (s stagedFile) release() {
	if s.copy != nil {
		_ = s.copy.Cleanup() // it leaves a copy that has been renamed
	}
	if s.original != nil {
		s.original.Close()
	}
}
