package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// builder compiles the user's files as a draft has them, and leaves them as they are.
type builder struct {
	tools   *toolchain.Toolchain
	folder  string
	copies  map[string]string // of assembly, which clang cannot be told to read from elsewhere
	objects map[build]func() (*codeobj.Object, error)
}

func (r *repairer) newBuilder(d draft) (b *builder, err error) {
	b = &builder{copies: map[string]string{}, objects: map[build]func() (*codeobj.Object, error){}}
	if b.folder, err = os.MkdirTemp("", "wavecheck-fix-"); err != nil {
		return nil, fmt.Errorf("no temporary folder to build in: %w", err)
	}
	options := r.Source
	// Clang silently drops an atomic whose order is not one that it can have.
	options.Flags = append(slices.Clone(options.Flags), "-Werror=atomic-memory-ordering")
	for i, c := range d.patch() {
		folder := filepath.Join(b.folder, fmt.Sprint(i))
		copied := filepath.Join(folder, filepath.Base(c.Path))
		err = errors.Join(err, os.Mkdir(folder, 0o700), os.WriteFile(copied, []byte(c.After), 0o600))
		if toolchain.LanguageOf(c.Path) == toolchain.Assembly {
			b.copies[resolved(c.Path)] = copied
			options.Flags = append(options.Flags, "-fdebug-prefix-map="+folder+"="+filepath.Dir(c.Path), "-I", filepath.Dir(c.Path))
		} else {
			options.Flags = append(options.Flags, "-Xclang", "-remap-file", "-Xclang", c.Path+";"+copied)
		}
	}
	if err == nil {
		b.tools, err = toolchain.New(options)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.folder))
	}
	return b, nil
}

func (b *builder) close() {
	_ = errors.Join(b.tools.Close(), os.RemoveAll(b.folder)) // only temporary files are left
}

// launches returns the units' launches in the draft's code.
func (b *builder) launches(ctx context.Context, units []*unit) (specs []*launch.Spec, err error) {
	for _, u := range units {
		if what := u.build(); b.objects[what] == nil {
			b.objects[what] = sync.OnceValues(func() (*codeobj.Object, error) {
				return b.tools.Object(ctx, cmp.Or(b.copies[resolved(what.path)], what.path), what.targetID)
			})
		}
	}
	specs = make([]*launch.Spec, len(units))
	var group errgroup.Group
	for i, u := range units {
		group.Go(func() error {
			o, err := b.objects[u.build()]()
			if err == nil {
				specs[i], err = u.spec.In(o)
			}
			return err
		})
	}
	return specs, group.Wait()
}
