package codeobj

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

var (
	irBarrier     = regexp.MustCompile(`@llvm\.amdgcn\.s\.barrier(\.wait)?\(| asm .*s_barrier`)
	irCall        = regexp.MustCompile(`^  (?:%\S+ = )?(?:\w+ )?call [^@"]*[@%]`)
	irLabel       = regexp.MustCompile(`^("[^"]*"|[\w.$-]+):`)
	irTargetLabel = regexp.MustCompile(`label %("[^"]*"|[\w.$-]+)`)
	irField       = regexp.MustCompile(`(\w+): ("[^"]*"|[^,)]+)`)
)

// originReader turns a module into a graph of accesses and fences for each function.
type originReader struct {
	metadata  map[string]string
	functions map[string][]*Origin

	symbol string
	blocks map[string]*Origin
	last   *Origin
	clock  int
}

func readOrigins(module string) map[string][]*Origin {
	r := originReader{metadata: map[string]string{}, functions: map[string][]*Origin{}}
	for line := range strings.Lines(module) {
		if name, node, _ := strings.Cut(line, " = "); line[0] == '!' {
			r.metadata[name] = node
		}
	}
	for line := range strings.Lines(module) {
		if match := irFunction.FindStringSubmatch(line); match != nil {
			r.symbol, r.blocks = match[1], map[string]*Origin{}
			r.last = r.block("")
		} else if line[0] == '}' {
			r.finish(r.blocks[""])
			for _, o := range r.functions[r.symbol] { // where the first block has a label
				r.finish(o.block)
			}
			r.last = nil
		} else if r.last != nil {
			r.take(line)
		}
	}
	return r.functions
}

// finish numbers the steps that follow one, each after all that it leads on to.
func (r *originReader) finish(o *Origin) {
	if o == nil || o.finished != 0 {
		return
	}
	o.finished = -1
	for _, next := range o.next {
		r.finish(next)
	}
	r.clock++
	o.finished = r.clock
}

func (r *originReader) block(label string) *Origin {
	if r.blocks[label] == nil {
		start := &Origin{}
		start.block, r.blocks[label] = start, start
	}
	return r.blocks[label]
}

func (r *originReader) take(line string) {
	if match := irLabel.FindStringSubmatch(line); match != nil {
		r.last = r.block(match[1])
		return
	}
	link := func(to *Origin) { r.last.next, to.prev = append(r.last.next, to), append(to.prev, r.last) }
	if isBarrier := irBarrier.MatchString(line); isBarrier || irCall.MatchString(line) && !strings.Contains(line, " @llvm.") {
		passed := &Origin{isBarrier: isBarrier, isCall: !isBarrier, block: r.last.block}
		link(passed)
		r.last = passed
		return
	}
	operation, ok := readOperation(line)
	if !ok {
		for _, match := range irTargetLabel.FindAllStringSubmatch(line, -1) {
			link(r.block(match[1]))
		}
		return
	}
	origin := &Origin{Operation: operation, Frames: r.frames(locationOf(line)), limited: strings.Contains(line, "!mmra"), isStep: true, block: r.last.block}
	link(origin)
	r.last, r.functions[r.symbol] = origin, append(r.functions[r.symbol], origin)
}

func (r *originReader) fields(node string) map[string]string {
	fields := map[string]string{}
	for _, match := range irField.FindAllStringSubmatch(r.metadata[node], -1) {
		fields[match[1]] = match[2]
	}
	return fields
}

// deepestChain ends a chain of metadata that is damaged.
const deepestChain = 256

func (r *originReader) frames(location string) (frames []Frame) {
	for r.metadata[location] != "" && len(frames) < deepestChain {
		fields := r.fields(location)
		var f Frame
		f.Line, _ = strconv.Atoi(fields["line"])
		f.Column, _ = strconv.Atoi(fields["column"])
		scope := r.fields(fields["scope"])
		file := r.fields(scope["file"])
		if f.File = irString(file["filename"]); !path.IsAbs(f.File) {
			f.File = path.Join(irString(file["directory"]), f.File)
		}
		for depth := 0; scope["name"] == "" && depth < deepestChain && len(scope) > 0; depth++ {
			scope = r.fields(scope["scope"])
		}
		f.File, f.Function = path.Clean(f.File), irString(scope["name"])
		frames, location = append(frames, f), fields["inlinedAt"]
	}
	return frames
}

var irEscape = regexp.MustCompile(`\\(\\|[0-9A-F]{2})`)

func irString(quoted string) string {
	return irEscape.ReplaceAllStringFunc(strings.Trim(quoted, `"`), func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 16, 8); err == nil {
			return string([]byte{byte(code)})
		}
		return `\`
	})
}
