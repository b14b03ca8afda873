package toolchain

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
)

var newTargetDirective = regexp.MustCompile(`(\.amdgcn_target\s+")amdgpu[\w.]*-amd-amdhsa-\w*-`)

// operands returns the arguments that name a file. IR or assembly is read from a copy if it starts with a byte order mark,
// which only clang's C++ lexer skips, or spells its target as only LLVM 24 does. Line tables still name the original.
func (t *Toolchain) operands(path string) ([]string, error) {
	if LanguageOf(path).UsesHeaders() {
		return []string{operand(path)}, nil
	}
	original, err := os.ReadFile(path)
	text := newTargetDirective.ReplaceAll(bytes.TrimPrefix(original, []byte("\ufeff")), []byte("${1}amdgcn-amd-amdhsa--"))
	if err != nil || bytes.Equal(text, original) {
		return []string{operand(path)}, err
	}
	folder, err := os.MkdirTemp(t.folder, "copy-")
	if err != nil {
		return nil, err
	}
	copied, home := filepath.Join(folder, filepath.Base(path)), filepath.Dir(path)
	return []string{"-fdebug-prefix-map=" + folder + "=" + home, "-I", home, copied}, os.WriteFile(copied, text, 0o600)
}
