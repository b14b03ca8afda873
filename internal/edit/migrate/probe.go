package migrate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// A probe needs no machine code, and must see every error.
var frontEndOnly = []string{"-emit-llvm", "-O0", "-g0", "-ferror-limit=0"}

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
	options = withFlags(options, frontEndOnly...)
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

// ProbeBuild checks that the flags of each unit bring in a poison by themselves.
func ProbeBuild(ctx context.Context, units []Unit, options toolchain.Options, targetID string) (failures []finding.Finding, err error) {
	folder, err := os.MkdirTemp("", "wavecheck-probe-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	var source strings.Builder
	for _, name := range builtinNames {
		source.WriteString(probeSource(name))
	}
	path := filepath.Join(folder, "probe.hip")
	if err := os.WriteFile(path, []byte(source.String()), 0o600); err != nil {
		return nil, err
	}
	tried := map[string]bool{}
	for _, unit := range units {
		if key := strings.Join(unit.Flags, "\x00"); !tried[key] && ctx.Err() == nil {
			tried[key] = true
			failures = append(failures, probeUnit(ctx, unit, withFlags(unit.options(options), frontEndOnly...), path, targetID)...)
		}
	}
	return failures, ctx.Err()
}

func probeUnit(ctx context.Context, unit Unit, options toolchain.Options, path, targetID string) []finding.Finding {
	tools, err := toolchain.New(options)
	if err == nil {
		defer tools.Close()
		_, err = tools.Build(ctx, path, targetID)
	}
	cause := "every builtin compiles"
	if err != nil {
		cause = firstError(err)
	}
	count := poisonErrors(err, path)
	if count == len(builtins) {
		return nil
	}
	return []finding.Finding{Poison{Path: unit.Path}.failure(PoisonUnarmed, fmt.Sprintf("its flags poison %d of the %d builtins", count, len(builtins)),
		cause, finding.Remedy{Action: finding.IncludePoisonHeader})}
}

// poisonErrors counts the errors that a poison causes in one file.
func poisonErrors(err error, path string) int {
	if err == nil {
		return 0
	}
	return len(regexp.MustCompile(regexp.QuoteMeta(path)+`\W.*error: .*attempt to use a poisoned identifier`).FindAllString(err.Error(), -1))
}

func probeSource(name string) string {
	call := ""
	if b := builtins[name]; b != nil {
		operands := map[int]string{3: "", 4: "1, ", 6: "p + 1, 1, __ATOMIC_RELAXED, "}[b.arity]
		call = fmt.Sprintf("(void)%s(p, %s__ATOMIC_RELAXED, %d);", name, operands, agentScope)
	}
	return "__attribute__((global)) void probe" + name + "(int *p) { (void)p; " + call + " }\n"
}

func (p prober) try(ctx context.Context, name, path string) []finding.Finding {
	fail := func(kind finding.Kind, message string, cause error) []finding.Finding {
		return []finding.Finding{p.failure(kind, message, strings.ReplaceAll(firstError(cause), p.folder+"/", ""))}
	}
	subject := "a use of " + name
	if name == "" {
		subject = "a kernel with no atomics"
	}
	if _, err := p.without.Build(ctx, path, p.target); err != nil {
		return fail(PoisonUnproved, subject+" does not compile even without the header", err)
	}
	_, err := p.with.Build(ctx, path, p.target)
	switch {
	case err == nil && name != "":
		return fail(PoisonUnarmed, subject+" compiles with the header", errors.New("no poison for it is in force at the header's end"))
	case err != nil && poisonErrors(err, path) == 0:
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
