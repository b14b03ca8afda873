package toolchain

import (
	"context"
	"os"
)

// Text returns a source file as the compiler sees it, comments included. HIP and CUDA are preprocessed for a target ID.
func (t *Toolchain) Text(ctx context.Context, path, targetID string) ([]byte, error) {
	if !LanguageOf(path).UsesHeaders() {
		return os.ReadFile(path)
	}
	arguments, err := t.arguments(path, targetID)
	if err != nil {
		return nil, err
	}
	text, err := t.run(ctx, append(arguments, "-E", "-C", "-o", "-", operand(path))...)
	if err != nil {
		return nil, t.buildError(path, targetID, err)
	}
	return text, nil
}
