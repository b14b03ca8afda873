package launch

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// This file holds what lets a launch repeat a program's memory: contents in files, at fixed addresses.

// dataFile is a value whose bytes are those of a file.
type dataFile string

func (f dataFile) String() string { return "file(" + strconv.Quote(string(f)) + ")" }

func (p *valueParser) file() (value, error) {
	quoted, err := strconv.QuotedPrefix(p.rest)
	if p.skip(len(quoted)); err != nil || !p.accept(")") {
		return nil, p.expected(`file("NAME")`)
	}
	return dataFile(unquote(quoted)), nil
}

func within(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func (f dataFile) read(folder string, into []byte) error {
	path := within(folder, string(f))
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() != int64(len(into)) {
		return fmt.Errorf("expected a file of %d bytes, but %s has %d", len(into), path, info.Size())
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.ReadFull(file, into)
	return err
}

func parseAddress(text string) (uint64, error) {
	address, err := strconv.ParseUint(text, 0, 47)
	if err != nil || address < plan.PageBytes {
		return 0, fmt.Errorf("expected an address from 0x1000 to 0x7fffffffffff, found %s", excerpt(text))
	}
	return address, nil
}

// image says where a GPU holds the code object, and what its variables hold.
type image struct {
	device  int
	address uint64
	data    dataFile // as ImageData gives it
}

func (i image) String() string {
	return fmt.Sprintf("image device=%d address=%#x data=%q", i.device, i.address, string(i.data))
}

func (s *Spec) addImage(st statement) error {
	var i image
	err := setters{
		"device": into(&i.device, between(0, maxDevices-1)), "address": into(&i.address, parseAddress), "data": into((*string)(&i.data), parseName),
	}.apply(st.options)
	if slices.ContainsFunc(s.images, func(other image) bool { return other.device == i.device }) {
		return fmt.Errorf("the image of GPU %d is given twice", i.device)
	}
	s.images = append(s.images, i)
	return err
}

func (p *planner) mapImage(device int) error {
	var given image
	if i := slices.IndexFunc(p.images, func(i image) bool { return i.device == device }); i >= 0 {
		given = p.images[i]
	}
	base, suffix := cmp.Or(given.address, firstImage+uint64(device)*spacing), ""
	if p.bases = append(p.bases, base); p.devices > 1 {
		suffix = "@" + strconv.Itoa(device)
	}
	if err := MapImage(p.space, p.object, base, device, suffix); err != nil || given.data == "" {
		return err
	}
	data := ImageData(p.space, p.object, base)
	if err := given.data.read(p.folder, data); err != nil {
		return fmt.Errorf("images: %w; the data of an image suits only the code that it was captured with", err)
	}
	rest := bytes.NewBuffer(data)
	for _, s := range dataSections(p.object) {
		p.space.Flat().Write(base+s.Address, rest.Next(int(s.Size)))
	}
	return nil
}

// dataSections returns those that hold a variable, or can change without one.
func dataSections(o *codeobj.Object) []*codeobj.Section {
	return slices.DeleteFunc(slices.Clone(o.Sections), func(s *codeobj.Section) bool {
		return s.Executable || !changesAtRunTime(s) && !slices.ContainsFunc(o.Variables, func(v *codeobj.Variable) bool { return v.Address-s.Address < s.Size })
	})
}

// ImageData returns what the variables of a loaded code object hold: their sections, one after another.
func ImageData(space *memory.Map, o *codeobj.Object, base uint64) (data []byte) {
	for _, s := range dataSections(o) {
		section := make([]byte, s.Size)
		space.Flat().Read(base+s.Address, section)
		data = append(data, section...)
	}
	return data
}
