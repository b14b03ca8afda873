package codeobj

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	archiveMagic     = "!<arch>\n"
	thinArchiveMagic = "!<thin>\n"

	archiveHeaderSize = 60
	maxMemberName     = 4096
)

// archive opens each member of a static library in the GNU, BSD or Windows format.
func (w *walker) archive(r region) error {
	longNames := region{SectionReader: inMemory(nil)}
	for offset := uint64(len(archiveMagic)); offset < uint64(r.Size()) && !w.stopped; {
		name, size, ok := parseMemberHeader(r.peek(offset, archiveHeaderSize))
		if !ok {
			return fmt.Errorf("truncated or damaged archive: no member header at byte %d", offset)
		}
		offset += archiveHeaderSize
		contents := region{SectionReader: r.slice(offset, size)}
		member := r.child(resolveMemberName(name, contents, longNames))
		switch {
		case !r.holds(offset, size):
			w.fail(member, fmt.Errorf("truncated: claims %d bytes, and the archive has %d left", size, contents.Size()))
			return nil
		case name == "//":
			longNames = contents
		case name != "/" && name != "/SYM64/":
			w.archiveMember(member)
		}
		offset += size + size%2
	}
	return nil
}

// archiveMember knows that an object file in no known format is damaged, where another file is only not code.
func (w *walker) archiveMember(member region) {
	if w.open(member) {
		return
	}
	if hasPrefix(member.head(), bitcodeMagic) {
		if _, forGPU := member.find(0, "amdgcn-", "-amd-amdhsa"); forGPU {
			w.fail(member, errBitcode)
		}
		return
	}
	for _, extension := range []string{".o", ".obj", ".co", ".hsaco"} {
		if strings.HasSuffix(member.member, extension) {
			w.fail(member, errNotObject)
		}
	}
}

func parseMemberHeader(header []byte) (name string, size uint64, ok bool) {
	if len(header) < archiveHeaderSize || string(header[58:]) != "`\n" {
		return "", 0, false
	}
	size, err := strconv.ParseUint(strings.TrimSpace(string(header[48:58])), 10, 64)
	return strings.TrimSpace(string(header[:16])), size, err == nil
}

// resolveMemberName follows a long name to the table of names, or to the start of the member, which it then leaves out.
func resolveMemberName(name string, contents, longNames region) (string, *io.SectionReader) {
	untilEnd := func(text []byte) string {
		if end := bytes.IndexAny(text, "\n\x00"); end >= 0 {
			text = text[:end]
		}
		return strings.TrimSuffix(string(text), "/")
	}
	if digits, bsd := strings.CutPrefix(name, "#1/"); bsd {
		if size, err := strconv.ParseUint(digits, 10, 64); err == nil && size <= maxMemberName {
			return untilEnd(contents.peek(0, int(size))), contents.slice(size, uint64(contents.Size()))
		}
	}
	if offset, err := strconv.ParseUint(strings.TrimPrefix(name, "/"), 10, 64); err == nil && name[0] == '/' {
		return untilEnd(longNames.peek(offset, maxMemberName)), contents.SectionReader
	}
	return strings.TrimSuffix(name, "/"), contents.SectionReader
}
