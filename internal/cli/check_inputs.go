package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/check/capture"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// findLaunches also plans each launch, so that bad input shows before any time is spent on a search.
func findLaunches(ctx context.Context, loader *input.Loader, paths []string, flags launch.Flags) (specs []*launch.Spec, err error) {
	finder, err := launch.NewFinder(flags)
	if err != nil {
		return nil, err
	}
	var code, files []string
	for _, path := range paths {
		if found := launchFilesAt(path); found != nil {
			files = append(files, found...)
		} else {
			code = append(code, path)
		}
	}
	if files != nil && flags.File != "" {
		return nil, fmt.Errorf("%s has launches of its own: with --launch, name the code instead", files[0])
	}
	if code != nil {
		specs, err = launchesIn(ctx, loader, finder, code, flags.File == "")
	}
	for i := 0; i < len(files) && err == nil; i++ {
		var more []*launch.Spec
		more, err = launchesOfFile(ctx, loader, finder, files[i])
		specs = append(specs, more...)
	}
	if err != nil {
		return nil, err
	}
	return specs, finder.Unmatched()
}

// launchFilesAt returns a launch file that was named, or those that run --capture has left in a folder.
func launchFilesAt(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil && filepath.Ext(path) == ".toml" {
		return []string{path}
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), capture.Suffix) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files
}

func launchesOfFile(ctx context.Context, loader *input.Loader, finder *launch.Finder, path string) ([]*launch.Spec, error) {
	code, err := finder.UseFile(path)
	if err != nil {
		return nil, err
	}
	if code == "" || toolchain.LanguageOf(code) != toolchain.NotSource {
		return nil, fmt.Errorf("%s: expected code = \"BINARY\"; for other code, run wavecheck check FILE --launch %[1]s", path)
	}
	specs, err := launchesIn(ctx, loader, finder, []string{code}, false)
	for _, s := range specs {
		s.Kernel().Object.Input = path // which is what reports and replays must name
	}
	return specs, err
}

func launchesIn(ctx context.Context, loader *input.Loader, finder *launch.Finder, paths []string, comments bool) ([]*launch.Spec, error) {
	found, err := input.Map(ctx, loader, paths, func(o *codeobj.Object) (specs []*launch.Spec, err error) {
		var text []byte
		if comments {
			if text, err = loader.Text(ctx, o); err != nil {
				return nil, err
			}
		}
		specs, err = finder.Find(o, text)
		for i := 0; i < len(specs) && err == nil; i++ {
			_, err = specs[i].Plan()
		}
		return specs, err
	})
	return slices.Concat(found...), err
}
