package codeobj_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func seeds(t testing.TB) [][]byte {
	t.Helper()
	path := testkit.Write(t, "sample.hip", sample)
	code := testkit.Code(t, "gfx942", path)
	plain := bundle(entry{"gfx942", code})
	return [][]byte{
		code, testkit.Code(t, "gfx942", path, "-S", "-Xclang", "-emit-obj"), plain,
		compressed(1, withZlib, plain), compressed(1, withZstd, plain), compressed(3, withZstd, plain),
		archive(archiveMember("//", []byte("a.o/\n")), archiveMember("/0", code)),
		kpack("none", "gfx942", nil, named{"a#0", nil}), kpack(perKernel, "gfx942", nil, named{"a#0", code}), aks2(named{"k", code}),
		wheel(named{"k.co", code}),
	}
}

// readEverything asks each question that a command might, and checks what the callers take for granted.
func readEverything(t *testing.T, data []byte) {
	t.Helper()
	yielded := false
	for o, err := range codeobj.Read("f", io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), everything) {
		if yielded = true; err != nil {
			continue
		}
		if o.Size() < 1<<20 {
			_, _ = o.Load(1 << 40)
		}
		for _, k := range o.Kernels {
			_, _ = k.Metadata()
			k.Parameters()
			k.Declaration()
			k.SharedElementAt(0)
		}
		for _, f := range o.Functions {
			if len(f.Code) > 0 && o.FunctionAt(f.Address) != f {
				t.Errorf("%s is not found at its own address", f.Name())
			}
			for offset := uint64(0); offset < min(uint64(len(f.Code)), 256); offset += 16 {
				o.Location(f.Address + offset)
			}
		}
		for _, v := range o.Variables {
			o.ElementAt(v.Address + v.Size - 1)
		}
	}
	if !yielded {
		t.Error("the file gave neither an object nor an error")
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed)
	}
	f.Fuzz(readEverything)
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, seed := range seeds(t) {
		for range 300 {
			data := bytes.Clone(seed)
			for range 1 + random.IntN(8) {
				data[random.IntN(len(data))] = byte(random.Uint32())
			}
			readEverything(t, data)
			readEverything(t, seed[:random.IntN(len(seed))])
		}
	}
}
