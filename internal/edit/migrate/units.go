package migrate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// Unit is one file to build.
type Unit struct {
	Path    string
	Folder  string // that its flags are relative to
	Flags   []string
	Targets []string // those that its own command names
}

// options puts the unit's flags before the user's, which override them.
func (u Unit) options(user toolchain.Options) toolchain.Options {
	user.Flags = slices.Concat(u.Flags, user.Flags)
	return user
}

// Units returns the files of a tree that are compiled, or its headers if it has no others.
func (t *Tree) Units() (units []Unit) {
	var headers []Unit
	for _, f := range t.Files {
		switch {
		case toolchain.LanguageOf(f.Path) == toolchain.NotSource:
		case isUnit(f.Path):
			units = append(units, Unit{Path: f.Path})
		default:
			headers = append(headers, Unit{Path: f.Path})
		}
	}
	if units == nil {
		return headers
	}
	return units
}

type compileCommand struct {
	Directory, File, Command string
	Arguments                []string
}

// ReadCompileCommands returns the units of a compile_commands.json, or of the folder that holds one, that have GPU code.
func ReadCompileCommands(path string) (units []Unit, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "compile_commands.json")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var commands []compileCommand
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &commands); err != nil {
		return nil, fmt.Errorf("%s is not a list of compile commands: %w", path, err)
	}
	for i, c := range commands {
		if c.Arguments == nil {
			c.Arguments, err = shlex.Split(c.Command)
		}
		if err != nil || c.File == "" || len(c.Arguments) == 0 {
			return nil, fmt.Errorf("%s: entry %d needs a file, and a well-quoted command or arguments", path, i+1)
		}
		c.Directory = within(filepath.Dir(resolve(path)), c.Directory)
		if unit := c.unit(); c.buildsForGPU() || unit.Targets != nil {
			units = append(units, unit)
		}
	}
	if len(units) == 0 {
		return nil, fmt.Errorf("%s has no command that builds HIP", path)
	}
	return units, nil
}

func within(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func (c compileCommand) buildsForGPU() bool {
	return slices.Contains([]string{".hip", ".cu"}, extension(c.File)) || slices.ContainsFunc(c.Arguments, func(argument string) bool {
		return argument == "hip" || argument == "-xhip" || filepath.Base(argument) == "hipcc"
	})
}

var (
	targetFlags = []string{"--offload-arch=", "--amdgpu-target=", "--cuda-gpu-arch="}
	// These choose or write outputs, or stop short of machine code.
	droppedWithValue = strings.Fields("-o -x -MF -MT -MQ -MJ --output")
	droppedFlags     = strings.Fields("-- -c -S -E -M -MM -MD -MMD -MP -xhip -emit-llvm -fsyntax-only --hip-link --gpu-bundle-output --offload-new-driver")
	droppedPrefixes  = strings.Fields("-MF -MT -MQ -MJ --output= -Wp,-M -Werror -flto -foffload-lto -save-temps --save-temps -ftime-trace --offload-compress --offload-host -g0 -gsplit-dwarf")
)

// unit keeps the flags that decide the code.
func (c compileCommand) unit() Unit {
	u := Unit{Path: within(c.Directory, c.File), Folder: c.Directory, Flags: []string{"-working-directory=" + c.Directory}}
	hasPrefix := func(argument string, prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(argument, prefix) })
	}
	// The compiler, and any launcher, come before the first flag.
	first := slices.IndexFunc(c.Arguments, func(argument string) bool { return hasPrefix(argument, []string{"-", "@"}) })
	for i := first; first >= 0 && i < len(c.Arguments); i++ {
		switch argument := c.Arguments[i]; {
		case slices.Contains(droppedWithValue, argument):
			i++
		case hasPrefix(argument, targetFlags):
			_, list, _ := strings.Cut(argument, "=")
			u.Targets = append(u.Targets, strings.Split(list, ",")...)
		case argument == "-fgpu-rdc": // each unit is built alone, and what it takes from others stays undefined
			u.Flags = append(u.Flags, "-Xoffload-linker", "--noinhibit-exec")
		case slices.Contains(droppedFlags, argument), hasPrefix(argument, droppedPrefixes), resolve(within(c.Directory, argument)) == resolve(u.Path):
		case strings.HasPrefix(argument, "@"):
			u.Flags = append(u.Flags, "@"+within(c.Directory, argument[1:]))
		default:
			u.Flags = append(u.Flags, argument)
		}
	}
	return u
}
