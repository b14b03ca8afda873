package codeobj

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// Operation is what the compiler's optimised IR says of an access, a fence or inline assembly.
type Operation struct {
	Kind     OperationKind
	Order    Order
	Scope    access.Scope // of an atomic or a fence
	Volatile bool
}

// OperationKind is the kind of an IR instruction.
type OperationKind uint8

// The kinds.
const (
	Load OperationKind = iota
	Store
	Update // a read-modify-write or a compare-and-swap
	Fence
	InlineAssembly
)

// Order is a memory order of C++.
type Order uint8

// The orders.
const (
	NotAtomic Order = iota
	Relaxed
	Acquire
	Release
	AcqRel
	SeqCst
)

// Acquires reports whether the order includes an acquire.
func (o Order) Acquires() bool { return o == Acquire || o >= AcqRel }

// Releases reports whether the order includes a release.
func (o Order) Releases() bool { return o >= Release }

// SetIR gives the object the text of the module that it was generated from. It must come before any other use.
func (o *Object) SetIR(module string) {
	o.declaresDynamicLDS = externalLDS.MatchString(module)
	o.operations = sync.OnceValue(func() map[string][]Operation { return readOperations(module) })
	o.origins = &originTable{module: sync.OnceValue(func() map[string][]*Origin { return readOrigins(module) }), functions: map[*Function]map[uint64]*Origin{}}
}

// OperationsAt returns the operations that the instruction at an address may be from: those of its line and column,
// inlined through the same calls. A macro or a template can put several there. placed is false if there is no IR, or the
// compiler has lost the instruction's place. One that may bear a neighbour's place may also be any that has lost its own.
func (o *Object) OperationsAt(address uint64, mayBeNeighbours bool) (operations []Operation, placed bool) {
	function := o.FunctionAt(address)
	if o.operations == nil || function == nil {
		return nil, false
	}
	all, frames := o.operations(), o.Frames(address)
	if len(frames) == 0 {
		return nil, false
	}
	place := placeKey(function.Symbol, "")
	for _, frame := range frames {
		place += spot(strconv.Itoa(frame.Line), strconv.Itoa(frame.Column))
	}
	operations = all[place]
	if len(operations) > 0 && (mayBeNeighbours || frames[0].Line == 0) {
		operations = slices.Concat(operations, all[placeKey(function.Symbol, "")])
	}
	return operations, len(operations) > 0 || frames[0].Line != 0
}

func placeKey(symbol, spots string) string { return symbol + " at" + spots }

// spot leaves out the column of line 0, which a line table carries over from the row before.
func spot(line, column string) string {
	if line == "0" {
		return noSpot
	}
	return " " + line + ":" + max(column, "0")
}

const noSpot = " 0"

// OperationsIn returns the different operations of a whole function, and whether there is IR to tell.
func (o *Object) OperationsIn(function *Function) (operations []Operation, known bool) {
	if o.operations == nil {
		return nil, false
	}
	return o.operations()[function.Symbol], true
}

var (
	irFunction  = regexp.MustCompile(`^define [^@]*@"?([^"(]+)`)
	irOperation = regexp.MustCompile(`^  (?:%\S+ = )?(?:(load|store|atomicrmw|cmpxchg|fence)|(?:tail )?call [^@"]* (asm)) `)
	irIntrinsic = regexp.MustCompile(`^  (?:%\S+ = )?(?:tail )?call [^@"]*@llvm\.(?:mem|[\w.]*(?:load|store))`)
	irOrder     = regexp.MustCompile(` (?:syncscope\("([a-z]+)[a-z-]*"\) )?(unordered|monotonic|acquire|release|acq_rel|seq_cst)\b`)
	irLocation  = regexp.MustCompile(`^!\d+ = (?:distinct )?!DILocation\(line: (\d+)(?:, column: (\d+))?(?:.*inlinedAt: (!\d+))?`)

	irKinds  = map[string]OperationKind{"load": Load, "store": Store, "atomicrmw": Update, "cmpxchg": Update, "fence": Fence, "asm": InlineAssembly}
	irOrders = map[string]Order{"unordered": Relaxed, "monotonic": Relaxed, "acquire": Acquire, "release": Release, "acq_rel": AcqRel, "seq_cst": SeqCst}
	irScopes = map[string]access.Scope{
		"singlethread": access.Wave, "wavefront": access.Wave, "workgroup": access.Workgroup, "cluster": access.Agent,
		"agent": access.Agent, "one": access.System, "": access.System,
	}
)

// readOperations lists a module's operations by their function's symbol, and by that followed by "at" and the spots of
// their location, innermost first. Those that have no line are also listed with no spot.
func readOperations(module string) map[string][]Operation {
	type located struct {
		Operation
		function, location string
	}
	var found []located
	var function string
	locations := map[string]string{}
	for line := range strings.Lines(module) {
		if line[0] == '!' {
			if name, rest, _ := strings.Cut(line, " = "); strings.HasPrefix(strings.TrimPrefix(rest, "distinct "), "!DILocation(") {
				locations[name] = line
			}
		} else if match := irFunction.FindStringSubmatch(line); match != nil {
			function = match[1]
		} else if operation, ok := readOperation(line); ok {
			found = append(found, located{operation, function, locationOf(line)})
		} else if irIntrinsic.MatchString(line) {
			found = append(found, located{Operation{Kind: Load}, function, locationOf(line)}, located{Operation{Kind: Store}, function, locationOf(line)})
		}
	}
	operations, chains := map[string][]Operation{}, map[string]string{}
	var spotsOf func(location string, depth int) string
	spotsOf = func(location string, depth int) string {
		if _, known := chains[location]; !known && depth < deepestChain {
			if match := irLocation.FindStringSubmatch(locations[location]); match != nil {
				chains[location] = spot(match[1], match[2]) + spotsOf(match[3], depth+1)
			}
		}
		return chains[location]
	}
	for _, f := range found {
		spots := spotsOf(f.location, 0)
		keys := []string{f.function, placeKey(f.function, spots)}
		if strings.HasPrefix(spots, noSpot) {
			keys = append(keys, placeKey(f.function, ""))
		}
		for _, key := range keys {
			if !slices.Contains(operations[key], f.Operation) {
				operations[key] = append(operations[key], f.Operation)
			}
		}
	}
	return operations
}

func locationOf(instruction string) string {
	_, rest, _ := strings.Cut(instruction, ", !dbg ")
	location, _, _ := strings.Cut(strings.TrimSpace(rest), ",")
	return location
}

func readOperation(line string) (Operation, bool) {
	match := irOperation.FindStringSubmatch(line)
	if match == nil {
		return Operation{}, false
	}
	operation := Operation{Kind: irKinds[match[1]+match[2]]}
	if operation.Kind == InlineAssembly {
		return operation, true
	}
	operation.Volatile = strings.Contains(line, " volatile ")
	if operation.Kind <= Store && !strings.Contains(line, " atomic ") {
		return operation, true
	}
	if order := irOrder.FindStringSubmatch(line); order != nil {
		operation.Scope, operation.Order = irScopes[order[1]], irOrders[order[2]]
	}
	return operation, true
}

var externalLDS = regexp.MustCompile(` = external [\w ]*addrspace\(3\) global`)

// MayUseDynamicLDS reports whether anything shows that LDS past the kernel's own is meant to come from the launch.
func (k *Kernel) MayUseDynamicLDS() bool {
	metadata, _ := k.Metadata() // without it, less is known
	return k.LDSSize == 0 || k.Object.declaresDynamicLDS ||
		slices.ContainsFunc(metadata.Arguments, func(a Argument) bool { return a.Kind == "hidden_dynamic_lds_size" })
}
