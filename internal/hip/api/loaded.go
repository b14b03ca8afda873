package api

import (
	"os"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// codeOrigin is where in which version of a file a fat binary lies. It is zero for one that is not in a file.
type codeOrigin struct {
	path     string
	modified time.Time
	size     int64
	offset   uint64
}

func (m mapping) originOf(at pointer) codeOrigin {
	file, err := os.Stat(m.path)
	if err != nil || strings.Contains(m.permissions, "w") {
		return codeOrigin{}
	}
	return codeOrigin{m.path, file.ModTime(), file.Size(), m.offset + at - m.start}
}

// loadedCode lets the ranks and seeds that use one library share its code: RCCL's takes seconds to expand, and 200 MB.
// It maps a loadedKey to a *loadedEntry, and keeps no code alive.
var loadedCode sync.Map

type loadedKey struct {
	codeOrigin
	targetID string
}

type loadedEntry struct {
	sync.Mutex
	object weak.Pointer[codeobj.Object]
}

// loadShared is load, unless some process has the code already.
func (f fatBinary) loadShared(g *gpu) (*codeobj.Object, error) {
	if f.origin == (codeOrigin{}) {
		return f.load(g)
	}
	known, _ := loadedCode.LoadOrStore(loadedKey{f.origin, g.id}, &loadedEntry{})
	entry := known.(*loadedEntry)
	entry.Lock()
	defer entry.Unlock()
	if object := entry.object.Value(); object != nil {
		return object, nil
	}
	object, err := f.load(g)
	if err == nil {
		entry.object = weak.Make(object)
	}
	return object, err
}
