package shim

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

//go:embed c/shim.c
var shimSource string

//go:embed exports.txt
var exports string

// The releases of HIP whose programs can run.
const (
	OldestVersion = 5
	NewestVersion = 7
)

// Exports lists the functions that the library forwards: all those of HIP's headers.
func Exports() []string { return strings.Fields(exports) }

// Library is the folder that holds the built stand-in.
type Library string

// Build returns the stand-in from the user's cache, compiling it with $CC or cc if it is not there.
func Build(ctx context.Context) (Library, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	files := map[string]string{"shim.c": source(), "versions.map": versionScript(), "empty.c": ""}
	digest := sha256.Sum256(fmt.Append(nil, files, commands(), runtime.GOARCH))
	folder := filepath.Join(cache, "wavecheck", fmt.Sprintf("hip-%x", digest[:8]))
	if strings.ContainsAny(folder, ":;$") {
		return "", fmt.Errorf("%s: the loader cannot search a folder with :, ; or $ in its name; set XDG_CACHE_HOME", folder)
	}
	if _, err := os.Stat(folder); err != nil {
		if err := install(ctx, folder, files); err != nil {
			return "", fmt.Errorf("building the stand-in HIP runtime: %w", err)
		}
	}
	return Library(folder), nil
}

// Environment returns the variables that put the stand-in ahead of any real runtime, even one on an rpath:
// a preloaded library answers for its soname. LD_PRELOAD cannot hold a path with a space, hence the search path.
func (l Library) Environment() []string {
	preload := []string{mainFile}
	for version := OldestVersion; version <= NewestVersion; version++ {
		preload = append(preload, aliasFile(version))
	}
	return []string{prepend("LD_LIBRARY_PATH", string(l)), prepend("LD_PRELOAD", preload...)}
}

func prepend(variable string, entries ...string) string {
	if rest := os.Getenv(variable); rest != "" {
		entries = append(entries, rest)
	}
	return variable + "=" + strings.Join(entries, ":")
}

const mainFile = "libwavecheck-hip.so"

func aliasFile(version int) string { return fmt.Sprintf("libwavecheck-hip%d.so", version) }

// commands build the library, and for each release an empty one that bears its soname and depends on the first.
func commands() [][]string {
	link := func(file, soname string, inputs ...string) []string {
		flags := []string{"-shared", "-fPIC", "-o", file, "-Wl,--version-script=versions.map,--no-as-needed,-soname," + soname}
		return append(flags, inputs...)
	}
	all := [][]string{link(mainFile, "libamdhip64.so", "shim.c", "-pthread", "-ldl")}
	for version := OldestVersion; version <= NewestVersion; version++ {
		all = append(all, link(aliasFile(version), fmt.Sprint("libamdhip64.so.", version), "empty.c", mainFile))
	}
	return all
}

// install builds beside the folder and renames, so that commands which start together never see half of it.
func install(ctx context.Context, folder string, files map[string]string) (err error) {
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(folder), "build-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(work, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	for _, arguments := range commands() {
		compile := exec.CommandContext(ctx, "sh", append([]string{"-c", `exec ${CC:-cc} "$@"`, "sh"}, arguments...)...)
		compile.Dir, compile.Env = work, append(os.Environ(), "TMPDIR="+work)
		if output, err := compile.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
	}
	if err := os.Rename(work, folder); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func source() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		fmt.Fprintf(&text, "#define %s %#v\n", name, constants[name])
	}
	text.WriteString(shimSource)
	for _, name := range Exports() {
		fmt.Fprintf(&text, "FORWARD(%s)\n", name)
	}
	return text.String()
}

// versionScript declares every symbol version that a program may ask for. An unversioned symbol satisfies them all.
func versionScript() string {
	var text strings.Builder
	for major := 4; major <= NewestVersion; major++ {
		for minor := range 32 {
			fmt.Fprintf(&text, "hip_%d.%d {};\n", major, minor)
		}
	}
	return text.String()
}
