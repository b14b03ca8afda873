package codeobj

import (
	"cmp"
	"debug/elf"
	"debug/pe"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const bitcodeMagic = "BC\xc0\xde"

var (
	errBitcode   = errors.New("LLVM bitcode, not machine code yet: judge the linked program or library")
	errNotObject = errors.New("damaged: not an object file")
)

// hostSection is a part of a host program that may hold GPU code.
type hostSection struct {
	name         string
	offset, size uint64
}

func (w *walker) hostELF(r region) {
	file, err := elf.NewFile(r)
	if err != nil {
		w.salvage(r, fmt.Errorf("truncated or damaged ELF file: %w", err))
		return
	}
	var sections []hostSection
	for _, s := range file.Sections {
		loaded := s.Type == elf.SHT_PROGBITS && s.Flags&elf.SHF_ALLOC != 0
		if s.Type != elf.SHT_NOBITS && (loaded || s.Flags&sectionExcluded != 0 || slices.Contains(kpackSections, s.Name)) {
			sections = append(sections, hostSection{s.Name, s.Offset, s.FileSize})
		}
	}
	if len(file.Sections) == 0 {
		w.scan(r, false)
	}
	w.hostSections(r, sections)
}

// sectionExcluded is SHF_EXCLUDE, which marks the device code of an object that is yet to be linked.
const sectionExcluded = 1 << 31

func isWindows(head []byte) bool {
	const noOptionalHeader = "\x00\x00"
	isObject := len(head) >= 20 && le.Uint16(head) == pe.IMAGE_FILE_MACHINE_AMD64 && hasPrefix(head[16:], noOptionalHeader)
	return isObject || hasPrefix(head, "MZ") && slices.Contains(head, 0) // text can start so too
}

func (w *walker) windows(r region) {
	file, err := pe.NewFile(r)
	if err != nil {
		w.salvage(r, fmt.Errorf("truncated or damaged Windows binary: %w", err))
		return
	}
	var sections []hostSection
	for _, s := range file.Sections {
		if s.Offset != 0 {
			sections = append(sections, hostSection{s.Name, uint64(s.Offset), uint64(s.Size)})
		}
	}
	w.hostSections(r, sections)
}

// salvage reports a host file's damage, then looks for GPU code without the help of its sections.
func (w *walker) salvage(r region, damage error) {
	w.fail(r, damage)
	w.scan(r, false)
}

func (w *walker) hostSections(r region, sections []hostSection) {
	if i := slices.IndexFunc(sections, func(s hostSection) bool { return slices.Contains(kpackSections, s.name) }); i >= 0 {
		link, err := ReadKpackLink(r.slice(sections[i].offset, sections[i].size))
		if w.fail(r, err); err == nil {
			w.linked, w.found = append(w.linked, linkedBinary{link, w.input, r.member}), true
		}
		// Only scraps of the bundles are left.
		sections = slices.DeleteFunc(sections, func(s hostSection) bool { return holdsBundles(s.name) })
	}
	slices.SortStableFunc(sections, func(a, b hostSection) int { return cmp.Compare(a.offset, b.offset) })
	end := uint64(0)
	for _, s := range sections {
		section := r.child(s.name, r.slice(s.offset, s.size))
		switch {
		case s.size == 0:
			continue
		case s.offset < end:
			w.fail(section, errors.New("damaged: overlaps the section before it"))
			continue
		case !r.holds(s.offset, s.size):
			w.fail(section, errors.New("truncated: runs past the end of the file"))
		default:
			end = s.offset + s.size
		}
		w.hostSection(section, s.name)
	}
}

func (w *walker) hostSection(section region, name string) {
	id, isEntry := strings.CutPrefix(name, bundleMagic)
	switch {
	case isEntry:
		if w.wantsEntry(id) {
			w.entry(section, id, section, uint64(section.Size()))
		}
	case name == ".llvm.offloading":
		w.offloadImages(section)
	default:
		w.scan(section, holdsBundles(name))
	}
}

func holdsBundles(section string) bool { return section == ".hip_fatbin" || section == ".hip_fat" } // Windows keeps 8 letters

// offloadImages reads what clang's newer offload driver embeds: code objects once linked, and bitcode before.
func (w *walker) offloadImages(section region) {
	if _, found := section.find(0, bitcodeMagic); found {
		if _, linked := section.find(0, gpuELFMagic); !linked {
			w.fail(section, errBitcode)
		}
	}
	w.scan(section, false)
}
