package wavesync_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSuitePassesUnderThreadSanitizer(t *testing.T) {
	suite := filepath.Join(t.TempDir(), "suite")
	run(t, "clang++-22", slices.Concat(strict, []string{"-O1", "-gline-tables-only", "-fsanitize=thread", "-I", include, "suite/suite.cpp", "-o", suite})...)
	t.Setenv("TSAN_OPTIONS", "halt_on_error=1 allocator_may_return_null=1")
	t.Log(run(t, suite))
}

func TestEveryHeaderCompilesAloneUnderGCC(t *testing.T) {
	folder := t.TempDir()
	arguments := slices.Concat(strict, []string{"-Wpedantic", "-fno-exceptions", "-fno-rtti", "-fsyntax-only", "-I", include})
	for _, header := range slices.Concat(glob(t, include+"/wavesync/*.h"), glob(t, include+"/wavesync/detail/*.h")) {
		name := strings.TrimPrefix(header, include+"/")
		file := filepath.Join(folder, strings.ReplaceAll(name, "/", "_")+".cpp")
		if err := os.WriteFile(file, []byte("#include <"+name+">\nint main() {}\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		arguments = append(arguments, file)
	}
	run(t, "g++", arguments...)
}

func TestSuiteCompilesUnderGCC(t *testing.T) {
	run(t, "g++", slices.Concat(strict, []string{"-fsyntax-only", "-DWAVESYNC_TEST_ALL_TYPES", "-I", include, "suite/suite.cpp"})...)
}

func TestExamplesGiveTheRightAnswers(t *testing.T) {
	answers := map[string]string{
		"group_by.cpp":      "10000 customers, of whom the best spent 15483 cents\n",
		"hash_join.cpp":     "120000 pairs of rows match\n",
		"voxel_hashing.cpp": "8 frames: 144 blocks in use, 256 free\n",
	}
	for _, path := range glob(t, root+"/examples/wavesync/*.cpp") {
		program := filepath.Join(t.TempDir(), "example")
		run(t, "g++", slices.Concat(strict, []string{"-pthread", "-I", include, path, "-o", program})...)
		if got, want := run(t, program), answers[filepath.Base(path)]; got != want {
			t.Errorf("%s printed %q, want %q", path, got, want)
		}
	}
}
