package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// folder loads the binaries below a folder or, if none has GPU code, its .hip and .cu files.
func (w *walker) folder(ctx context.Context, root string) error {
	files := w.list(root)
	if err := w.binaries(files...); err != nil && !errors.Is(err, codeobj.ErrNoGPUCode) {
		return err
	}
	if len(w.offered) > 0 {
		return nil
	}
	for _, path := range files {
		if extension := filepath.Ext(path); extension == ".hip" || extension == ".cu" {
			if err := w.source(ctx, path); err != nil {
				return err
			}
		}
	}
	if w.submitted+len(w.unreadable) == 0 {
		return fmt.Errorf("%s: %w in any of its %d files", root, codeobj.ErrNoGPUCode, len(files))
	}
	return nil
}

// list returns each regular file below a folder once, however many links lead to it. It follows no link to a folder.
func (w *walker) list(root string) []string {
	var files, links []string
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(root, name); {
		case err != nil:
			w.unreadable = append(w.unreadable, &codeobj.ReadError{Input: path, Err: err})
		case entry.Type().IsRegular():
			files = append(files, path)
		case entry.Type() == fs.ModeSymlink && checkPath(path) == nil:
			links = append(links, path)
		}
		return nil
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(append(files, links...), func(path string) bool {
		absolute, _ := filepath.Abs(path)
		resolved, _ := filepath.EvalSymlinks(absolute)
		info, err := os.Stat(resolved)
		again := seen[resolved]
		seen[resolved] = true
		return again || err != nil || info.IsDir()
	})
}
