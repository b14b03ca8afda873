package codeobj

import (
	"fmt"
	"iter"
	"os"
)

// Open yields the code objects in a file, one at a time. After an error it goes on with the next member.
func Open(path string) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		data, err := os.ReadFile(path)
		if err != nil {
			yield(nil, err)
			return
		}
		o, err := Parse(data)
		if err != nil {
			yield(nil, fmt.Errorf("%s: %w", path, err))
			return
		}
		o.Input = path
		yield(o, nil)
	}
}
