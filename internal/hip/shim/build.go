package shim

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

var (
	//go:embed c/shim.c
	shimSource string
	//go:embed c/system.c
	systemSource string
	//go:embed exports.txt
	hipExports string
	//go:embed python/*.py python/wavecheck_triton/*.py
	python embed.FS
)

// otherExports are the calls that RCCL makes of ROCm's SMI library, and those of our own parts.
const otherExports = `rsmi_init rsmi_shut_down rsmi_status_string rsmi_version_get rsmi_num_monitor_devices
	rsmi_dev_pci_id_get rsmi_dev_firmware_version_get rsmi_topo_get_link_type rsmi_topo_get_link_weight
	rsmi_minmax_bandwidth_get wavecheckNameMemory wavecheckWarn wavecheckRemoveAtEnd`

// The releases of HIP whose programs can run.
const (
	OldestVersion = 5
	NewestVersion = 7
)

// Exports lists the functions that the library forwards: all those of HIP's headers, and a few more.
func Exports() []string { return strings.Fields(hipExports + " " + otherExports) }

// Library is the built stand-in.
type Library struct {
	folder    string
	temporary string // what Close removes, if anything
}

// Build returns the stand-in from the user's cache, compiling it with $CC or cc if it is not there.
// A user who has no cache gets a temporary one.
func Build(ctx context.Context) (l Library, err error) {
	files := map[string]string{"shim.c": source(), "versions.map": versionScript(), "empty.c": "", topologyFile: topology()}
	digest := sha256.Sum256(fmt.Append(nil, files, pythonSources(), commands(), runtime.GOARCH))
	name := fmt.Sprintf("hip-%x", digest[:8])
	cache, err := os.UserCacheDir()
	l.folder = filepath.Join(cache, "wavecheck", name)
	if _, absent := os.Stat(l.folder); err == nil && absent == nil {
		return l, nil
	}
	if err != nil || os.MkdirAll(filepath.Dir(l.folder), 0o700) != nil || unix.Access(filepath.Dir(l.folder), unix.W_OK) != nil {
		if l.temporary, err = os.MkdirTemp("", "wavecheck-"); err != nil {
			return l, err
		}
		l.folder = filepath.Join(l.temporary, name)
	}
	if strings.ContainsAny(l.folder, ":;$") {
		err = fmt.Errorf("%s: the loader cannot search a folder with :, ; or $ in its name; set XDG_CACHE_HOME", l.folder)
	} else if err = install(ctx, l.folder, files); err == nil {
		return l, nil
	}
	return l, errors.Join(fmt.Errorf("building the stand-in HIP runtime: %w", err), l.Close())
}

// Close removes a library that could not be cached.
func (l Library) Close() error { return os.RemoveAll(l.temporary) }

// Environment returns the variables that put the stand-in ahead of any real runtime, even one on an rpath:
// a preloaded library answers for its soname.
func (l Library) Environment() []string {
	variables := []string{pythonVariable + "=" + filepath.Join(l.folder, "python"), topologyVariable + "=" + filepath.Join(l.folder, topologyFile)}
	preload := []string{mainFile}
	for _, soname := range aliases() {
		preload = append(preload, aliasFile(soname))
	}
	// LD_PRELOAD cannot hold a path with a space. Whole paths are better, since programs replace the search path.
	if strings.Contains(l.folder, " ") {
		return append(variables, prepend("LD_LIBRARY_PATH", l.folder), prepend("LD_PRELOAD", preload...))
	}
	for i, file := range preload {
		preload[i] = filepath.Join(l.folder, file)
	}
	return append(variables, prepend("LD_PRELOAD", preload...))
}

func prepend(variable string, entries ...string) string {
	if rest := os.Getenv(variable); rest != "" {
		entries = append(entries, rest)
	}
	return variable + "=" + strings.Join(entries, ":")
}

const (
	mainFile     = "libwavecheck-hip.so"
	mainSoname   = "libamdhip64.so"
	topologyFile = "topology.xml"
)

// aliases are the other sonames that the library answers for.
func aliases() []string {
	sonames := []string{"librocm_smi64.so.1", "librocm_smi64.so.5", "librocm_smi64.so.6", "librocm_smi64.so.7"}
	for version := OldestVersion; version <= NewestVersion; version++ {
		sonames = append(sonames, fmt.Sprint(mainSoname, ".", version))
	}
	return sonames
}

func aliasFile(soname string) string { return "wavecheck-" + soname }

// commands build the library, and for each alias an empty one that bears its soname and depends on the first.
func commands() [][]string {
	link := func(file, soname string, inputs ...string) []string {
		flags := []string{"-shared", "-fPIC", "-o", file, "-Wl,--version-script=versions.map,--no-as-needed,-soname," + soname}
		return append(flags, inputs...)
	}
	all := [][]string{link(mainFile, mainSoname, "shim.c", "-pthread", "-ldl")}
	for _, soname := range aliases() {
		all = append(all, link(aliasFile(soname), soname, "empty.o", mainFile))
	}
	return slices.Insert(all, 0, []string{"-c", "-fPIC", "empty.c"})
}

func pythonSources() (texts []string) {
	_ = fs.WalkDir(python, ".", func(path string, _ fs.DirEntry, _ error) error {
		text, _ := python.ReadFile(path) // none, for a folder
		texts = append(texts, path, string(text))
		return nil
	})
	return texts
}

// install builds beside the folder and renames, so that commands which start together never see half of it.
func install(ctx context.Context, folder string, files map[string]string) (err error) {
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
	// Triton wants a file that has the runtime's name.
	if err := errors.Join(os.CopyFS(work, python), os.Symlink(mainFile, filepath.Join(work, mainSoname))); err != nil {
		return err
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
	text.WriteString(shimSource + systemSource)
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
