package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/wavecheck/wavecheck/include"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/migrate/cxx"
	"github.com/wavecheck/wavecheck/internal/toolchain"
)

const poisonHeader = "wavesync/poison.h"

// Poison is a header that should make each old builtin a compile error.
type Poison struct {
	Path    string
	text    string
	builtIn bool
}

// FindPoisons returns the header that was named. Without one, it returns each copy of wavesync/poison.h
// in the tree and in the folders, and failing those the copy that is built in.
func FindPoisons(named string, tree *Tree, folders []string) (poisons []Poison, err error) {
	if named != "" {
		text, err := os.ReadFile(named)
		return []Poison{{Path: named, text: string(text)}}, err
	}
	copies := slices.Clone(tree.Files)
	for _, folder := range folders {
		if f := tree.header(filepath.Join(folder, poisonHeader)); f != nil && !slices.Contains(copies, f) {
			copies = append(copies, f)
		}
	}
	for _, f := range copies {
		if filepath.Base(f.Path) == filepath.Base(poisonHeader) && strings.HasSuffix(resolve(f.Path), "/"+poisonHeader) {
			poisons = append(poisons, Poison{Path: f.Path, text: f.Text})
		}
	}
	if len(poisons) > 0 {
		return poisons, nil
	}
	text, err := fs.ReadFile(include.Files, poisonHeader)
	return []Poison{{"the built-in " + poisonHeader, string(text), true}}, err
}

// Builtins is the number of builtins that a probe tries.
func Builtins() int { return len(builtins) }

func (p Poison) failure(kind finding.Kind, message string, o obstacle) finding.Finding {
	return finding.Finding{Kind: kind, Severity: finding.Error, Input: p.Path, Message: message, Cause: o.cause, Fix: o.fix, Sites: []finding.Site{}}
}

// Read checks, with no compiler, that a poison pragma names each builtin.
func (p Poison) Read() (failures []finding.Finding) {
	poisoned := cxx.NewFile(p.Path, p.text).Poisoned()
	missing := slices.DeleteFunc(slices.Clone(builtinNames), func(name string) bool { return slices.Contains(poisoned, name) })
	if names := strings.Join(missing, " "); names != "" {
		failures = append(failures, p.failure(PoisonUnarmed, "no poison pragma names "+names, obstacle{fix: "add #pragma GCC poison " + names}))
	}
	return failures
}

// Unproved is the finding for a probe that has no compiler.
func (p Poison) Unproved(cause error, allowed bool) finding.Finding {
	f := p.failure(PoisonUnproved, "the poison was not tried on a compiler", obstacle{cause.Error(), "install clang, or give --allow-no-compiler"})
	if allowed {
		f.Severity, f.Fix = finding.Note, ""
	}
	return f
}

// Probe builds a use of each builtin without the header, which must work, and with it, which must fail on the poison.
func (p Poison) Probe(ctx context.Context, options toolchain.Options, targetID string) ([]finding.Finding, error) {
	folder, err := os.MkdirTemp("", "wavecheck-probe-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	header := resolve(p.Path)
	if p.builtIn {
		header = filepath.Join(folder, "poison.h")
		if err := os.WriteFile(header, []byte(p.text), 0o600); err != nil {
			return nil, err
		}
	}
	with, err := toolchain.New(withFlags(options, "-include", header))
	if err != nil {
		return nil, err
	}
	defer with.Close()
	without, err := toolchain.New(options)
	if err != nil {
		return nil, err
	}
	defer without.Close()
	return prober{p, with, without, folder, targetID}.run(ctx)
}

func withFlags(options toolchain.Options, flags ...string) toolchain.Options {
	options.Flags = slices.Concat(options.Flags, flags)
	return options
}

type prober struct {
	Poison
	with, without  *toolchain.Toolchain
	folder, target string
}

func (p prober) run(ctx context.Context) ([]finding.Finding, error) {
	names := append([]string{""}, builtinNames...) // the first has no use, and must build either way
	failures := make([][]finding.Finding, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			path := filepath.Join(p.folder, "probe"+name+".hip")
			if err := os.WriteFile(path, []byte(probeSource(name)), 0o600); err != nil {
				return err
			}
			failures[i] = p.try(ctx, name, path)
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.Concat(failures...), err
}

func probeSource(name string) string {
	call := ""
	if b := builtins[name]; b != nil {
		operands := map[int]string{3: "", 4: "1, ", 6: "p + 1, 1, __ATOMIC_RELAXED, "}[b.arity]
		call = fmt.Sprintf("(void)%s(p, %s__ATOMIC_RELAXED, %d);", name, operands, agentScope)
	}
	return "__attribute__((global)) void probe(int *p) { (void)p; " + call + " }\n"
}

func (p prober) try(ctx context.Context, name, path string) []finding.Finding {
	fail := func(kind finding.Kind, message string, cause error) []finding.Finding {
		return []finding.Finding{p.failure(kind, message, obstacle{cause: strings.ReplaceAll(firstError(cause), p.folder+"/", "")})}
	}
	subject := "a use of " + name
	if name == "" {
		subject = "a kernel with no atomics"
	}
	if _, err := p.without.Build(ctx, path, p.target); err != nil {
		return fail(PoisonUnproved, subject+" does not compile even without the header", err)
	}
	_, err := p.with.Build(ctx, path, p.target)
	poisoned := regexp.MustCompile(regexp.QuoteMeta(path) + `\W.*error: .*attempt to use a poisoned identifier`)
	switch {
	case err == nil && name != "":
		return fail(PoisonUnarmed, subject+" compiles with the header", errors.New("no poison for it is in force at the header's end"))
	case err != nil && !poisoned.MatchString(err.Error()):
		return fail(PoisonUnproved, subject+" fails with the header, but not on the poison", err)
	}
	return nil
}

// firstError picks clang's first error out of its messages.
func firstError(err error) string {
	for line := range strings.Lines(err.Error()) {
		if strings.Contains(line, "error: ") {
			return strings.TrimSpace(line)
		}
	}
	return err.Error()
}
