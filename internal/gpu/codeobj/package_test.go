package codeobj_test

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

type object = map[string]any

type named struct {
	name     string
	contents []byte
}

// kpack packs units for one target. edit may spoil the index.
func kpack(scheme, targetID string, edit func(index object), units ...named) []byte {
	const start = 64
	toc, blobs, data := object{}, []object{}, le.AppendUint32(nil, uint32(len(units)))
	for i, u := range units {
		toc[u.name] = object{targetID: object{"type": "hsaco", "ordinal": i, "original_size": len(u.contents)}}
		if scheme != "none" {
			u.contents = zstd.EncodeTo(nil, u.contents)
			data = le.AppendUint32(data, uint32(len(u.contents)))
		}
		blobs, data = append(blobs, object{"offset": start + len(data), "size": len(u.contents)}), append(data, u.contents...)
	}
	index := object{"format_version": 1, "toc": toc, "compression_scheme": scheme, "zstd_offset": start}
	if scheme == "none" {
		index["blobs"] = blobs
	}
	if edit != nil {
		edit(index)
	}
	header := le.AppendUint64([]byte("KPAK\x01\x00\x00\x00"), uint64(start+len(data)))
	return slices.Concat(header, make([]byte, start-len(header)), data, testkit.Must(msgpack.Marshal(index)))
}

func aks2(kernels ...named) []byte {
	var directory, code []byte
	for _, k := range kernels {
		for _, field := range []int{0, 256, len(code), len(k.contents), len(k.name) + 1} {
			directory = le.AppendUint32(directory, uint32(field))
		}
		directory, code = append(directory, k.name+"\x00"...), append(code, k.contents...)
	}
	file := bytes.NewBufferString("AKS2")
	for _, field := range []int{len(directory) + len(code), len(kernels), len(directory)} {
		file.Write(le.AppendUint32(nil, uint32(field)))
	}
	w := testkit.Must(xz.WriterConfig{DictCap: 1 << 16}.NewWriter(file))
	testkit.Must(w.Write(slices.Concat(directory, code)))
	testkit.Must(0, w.Close())
	return file.Bytes()
}

func wheel(members ...named) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, m := range members {
		testkit.Must(testkit.Must(w.Create(m.name)).Write(m.contents))
	}
	testkit.Must(0, w.Close())
	return file.Bytes()
}

const perKernel = "zstd-per-kernel"

func TestPackages(t *testing.T) {
	code := tinyCode(t, "gfx942")
	a, b := named{"a.so#0", code}, named{"b.so#0", code}
	packed, archived := kpack(perKernel, "gfx942", nil, a, b), aks2(a, named{"did not compile", nil}, b)
	entry := func(fields object) func(object) {
		return func(index object) { index["toc"].(object)[a.name] = object{"gfx942": fields} }
	}
	for name, c := range map[string]struct {
		data []byte
		want []string
	}{
		"plain kpack":    {kpack("none", "gfx942", nil, a, b), []string{"gfx942", "gfx942"}},
		"zstd kpack":     {packed, []string{"gfx942", "gfx942"}},
		"unstated size":  {kpack(perKernel, "gfx942", entry(object{"ordinal": 0}), a), []string{"gfx942"}},
		"absurd size":    {kpack(perKernel, "gfx942", entry(object{"original_size": 1 << 50}), a, b), []string{"f(a.so#0/gfx942): claims to expand", "gfx942"}},
		"absurd ordinal": {kpack(perKernel, "gfx942", entry(object{"ordinal": 9}), a, b), []string{"gfx942", "f(a.so#0/gfx942): truncated or damaged: entry 9"}},
		"new scheme":     {kpack("lz9", "gfx942", nil, a), []string{`f: kpack archive with the unknown compression "lz9"`}},
		"new kpack":      {slices.Concat([]byte("KPAK\x02"), packed[5:]), []string{"f: damaged or too new: kpack archive of version 2"}},
		"absurd blobs":   {kpack("none", "gfx942", func(index object) { index["blobs"] = msgpack.RawMessage("\xdd\xff\xff\xff\xff") }, a), []string{"f: truncated or damaged kpack"}},
		"deep index":     {kpack("none", "gfx942", func(index object) { index["x"] = msgpack.RawMessage(strings.Repeat("\x91", 1<<20)) }, a), []string{"f: truncated or damaged kpack"}},
		"cut kpack":      {packed[:len(packed)-9], []string{"f: truncated or damaged kpack"}},
		"aks2":           {archived, []string{"gfx942", "gfx942"}},
		"bad kernel":     {aks2(named{"k", []byte("rubbish")}, b), []string{"f(k): truncated or damaged", "gfx942"}},
		"cut aks2":       {archived[:len(archived)-9], []string{"gfx942", "gfx942", "f: damaged AKS2"}},
		"wheel":          {wheel(named{"p/__init__.py", []byte("pass")}, named{"p/empty", nil}, named{"p/k.zip", wheel(named{"k", archived})}, named{"p/.kpack/k", packed}), slices.Repeat([]string{"gfx942"}, 4)},
		"bad member":     {wheel(named{"k.co", code[:99]}, b), []string{"f(k.co): truncated", "gfx942"}},
		"cut wheel":      {wheel(a)[:200], []string{"f: truncated or damaged zip"}},
		"pure wheel":     {wheel(named{"p.py", []byte("pass")}), []string{"f: no AMD GPU code: an archive"}},
		"text":           {[]byte("KPAK is a format"), []string{"f: no AMD GPU code"}},
	} {
		expectContents(t, name, c.data, c.want...)
	}
}

// linkingLibrary returns an ELF file whose GPU code has been moved out, but for a scrap.
func linkingLibrary(t *testing.T, name string) []byte {
	t.Helper()
	link := testkit.Must(msgpack.Marshal(object{"kernel_name": name, "kpack_search_paths": []string{"../.kpack/p_@GFXARCH@.kpack"}}))
	assemble := exec.CommandContext(t.Context(), "clang-22", "-c", "-x", "assembler", "-o", "-", "-")
	assemble.Stdin = strings.NewReader(`.section .hip_fatbin,"a"; .ascii "scrap"
		.section .rocm_kpack_ref,"a"; .incbin "` + testkit.Write(t, "link", string(link)) + `"`)
	return testkit.Must(assemble.Output())
}

func TestLibrariesLeadToTheirKpackArchives(t *testing.T) {
	root := filepath.Join(t.TempDir(), "my [rocm]")
	files := map[string][]byte{"lib/a.so": linkingLibrary(t, "lib/a.so"), "lib/lost.so": linkingLibrary(t, "lib/lost.so")}
	for _, id := range []string{"gfx942", "gfx90a:xnack-"} {
		code := tinyCode(t, id)
		files[".kpack/p_"+id+".kpack"] = kpack(perKernel, id, nil, named{"lib/a.so#0", code}, named{"lib/a.so#1", code}, named{"lib/b.so#0", code})
	}
	for name, data := range files {
		testkit.Must(0, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		testkit.Must(0, os.WriteFile(filepath.Join(root, name), data, 0o600))
	}
	t.Chdir(root)
	testkit.Must(0, os.Symlink("lib/a.so", "link.so"))
	list := func(paths ...string) (found []string) {
		for o, err := range codeobj.SelectAll(paths, func(id string) bool { return id == "gfx942" }) {
			if err != nil {
				found = append(found, strings.Split(err.Error(), ",")[0])
			} else {
				found = append(found, o.Member)
			}
		}
		return found
	}
	testkit.Equal(t, "library", list("link.so"), []string{"p_gfx942.kpack/lib/a.so#0/gfx942", "p_gfx942.kpack/lib/a.so#1/gfx942"})
	testkit.Equal(t, "with its archive", list("lib/a.so", ".kpack/p_gfx942.kpack"), []string{"lib/a.so#0/gfx942", "lib/a.so#1/gfx942", "lib/b.so#0/gfx942"})
	testkit.Equal(t, "in none", list("lib/lost.so"), []string{`lib/lost.so: its GPU code is in kpack archives at "../.kpack/p_@GFXARCH@.kpack"`})

	library, archive := named{"lib/a.so", files["lib/a.so"]}, named{"p.kpack", files[".kpack/p_gfx942.kpack"]}
	expectContents(t, "whole wheel", wheel(library, archive), "gfx942", "gfx942", "gfx942")
	expectContents(t, "host wheel", wheel(library), "f(lib/a.so): its GPU code is in kpack archives")

	link := codeobj.KpackLink{Binary: "lib/a.so", Paths: []string{"../.kpack/p_gfx942.kpack"}}
	var units []string
	for o, err := range link.Unit("lib/a.so", 1, everything) {
		units = append(units, testkit.Must(o, err).Member)
	}
	testkit.Equal(t, "one unit", units, []string{"p_gfx942.kpack/lib/a.so#1/gfx942"})
}
