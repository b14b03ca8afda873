package wavesync_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// diagnose returns the messages of a compiler, or nothing if it succeeds.
func diagnose(t *testing.T, source string, arguments ...string) string {
	t.Helper()
	arguments = slices.Concat(strict, []string{"-I", include}, arguments, []string{write(t, "input", source)})
	output, err := exec.CommandContext(t.Context(), "clang++-22", arguments...).CombinedOutput()
	if err == nil {
		return ""
	}
	return err.Error() + ": " + string(output)
}

func TestAnEqualityOfOnesOwnNeedsAHash(t *testing.T) {
	const keys = `#include <wavesync/unordered_set.h>
		using namespace wavesync;
		struct member { int a, b; bool operator==(const member&) const; };
		struct outside { int a; };
		bool operator==(outside, outside);
		enum class overloaded { a };
		bool operator==(overloaded, overloaded);
		struct loosely { bool operator()(int, int) const; };
		struct specialised { int a; };
		template <> struct wavesync::equal_to<specialised> { bool operator()(specialised, specialised) const; };
		struct hashed { int a; bool operator==(const hashed&) const; };
		template <> struct wavesync::hash<hashed> { uint64_t operator()(hashed) const; };
		struct plain { int a, b, c; };
		enum class usual { a };
	`
	sets := func(arguments ...string) string {
		source := keys
		for _, one := range arguments {
			source += "static_assert(sizeof(unordered_set<" + one + ">));\n"
		}
		return diagnose(t, source, "-x", "c++", "-fsyntax-only")
	}
	wrong := []string{"member", "outside", "overloaded", "specialised", "int, hash<int>, loosely"}
	if got := sets(wrong...); len(regexp.MustCompile(`error: .*need a hash that agrees`).FindAllString(got, -1)) != len(wrong) {
		t.Errorf("want an error that asks for a hash for each of %q, got %s", wrong, got)
	}
	if got := sets("hashed", "plain", "usual", "float", "half", "int*", "member, byte_hash<member>", "member, hash<member>, byte_equal_to<member>"); got != "" {
		t.Error(got)
	}
}

const releaseAndAcquire = `#include <wavesync/atomic.h>
	__attribute__((global)) void kernel(int* flag) {
		wavesync::atomic_ref<int, wavesync::scope::agent>(*flag).exchange(1, wavesync::order::acq_rel);
	}`

// compileFor stands in for HIP's header, of which atomics need only the keywords.
func compileFor(t *testing.T, gpu string) []string {
	t.Helper()
	folder := t.TempDir()
	keywords := "#define __host__ __attribute__((host))\n#define __device__ __attribute__((device))\n#define __forceinline__ inline\n"
	if err := os.CopyFS(folder, fstest.MapFS{"hip/hip_runtime.h": {Data: []byte(keywords)}}); err != nil {
		t.Fatal(err)
	}
	return []string{"-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "--offload-arch=" + gpu, "-I", folder}
}

func TestTargetsFromGFX1250OnWaitAroundCacheActions(t *testing.T) {
	// The compiler's own waits are not between the markers of inline assembly.
	waitAfterInvalidate := regexp.MustCompile(`(?s)global_inv.*ASMSTART\s+s_wait_loadcnt 0`)
	source := write(t, "input.hip", releaseAndAcquire)
	for gpu, want := range map[string]bool{"gfx1201": false, "gfx1250": true, "gfx1251": true} {
		assembly := run(t, "clang++-22", slices.Concat(strict, compileFor(t, gpu), []string{"-I", include, "-O1", "-S", "-o", "-", source})...)
		if got := waitAfterInvalidate.MatchString(assembly); got != want {
			t.Errorf("%s waits after its invalidate: %v, want %v", gpu, got, want)
		}
	}
}

func TestUnknownTargetsAreRefused(t *testing.T) {
	for _, gpu := range []string{"amdgcnspirv", "gfx803"} {
		if got := diagnose(t, releaseAndAcquire, append(compileFor(t, gpu), "-fsyntax-only")...); !strings.Contains(got, "this target is unknown") {
			t.Errorf("%s: want a refusal, got %q", gpu, got)
		}
	}
}
