package toolchain

import (
	"bytes"
	"os"
	"path/filepath"
)

// operands returns the arguments that name a file. IR or assembly that starts with a byte order mark, which only
// clang's C++ lexer skips, is read from a copy without it. Line tables still name the original.
func (t *Toolchain) operands(path string) ([]string, error) {
	if LanguageOf(path).UsesHeaders() {
		return []string{operand(path)}, nil
	}
	text, err := os.ReadFile(path)
	text, marked := bytes.CutPrefix(text, []byte("\ufeff"))
	if err != nil || !marked {
		return []string{operand(path)}, err
	}
	folder, err := os.MkdirTemp(t.folder, "copy-")
	if err != nil {
		return nil, err
	}
	unmarked, home := filepath.Join(folder, filepath.Base(path)), filepath.Dir(path)
	return []string{"-fdebug-prefix-map=" + folder + "=" + home, "-I", home, unmarked}, os.WriteFile(unmarked, text, 0o600)
}
