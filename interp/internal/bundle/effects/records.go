package effects

import (
	"cmp"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/lazy"
)

// Each process may keep a memo of its own, since no answer depends on what that holds. A record is
// a store of which that is not true: it numbers things, counts them, or marks them as seen.

// A place is a part of a package's variable or of a parameter. All the elements of a map or a slice are one place.
type place struct {
	root  ssa.Value
	field *types.Var // the innermost
}

// placeOf returns the zero place for a function's own memory.
func placeOf(v ssa.Value) (p place) {
	for {
		switch part := v.(type) {
		case *ssa.Global, *ssa.Parameter:
			p.root = v
			return p
		case *ssa.UnOp:
			v = part.X
		case *ssa.FieldAddr:
			p.field = cmp.Or(p.field, fieldAt(part))
			v = part.X
		case ssa.Instruction:
			v = wholeOf(part)
		default:
			return place{}
		}
	}
}

// fieldAt returns nil if the struct's type is a parameter.
func fieldAt(address *ssa.FieldAddr) *types.Var {
	pointer, ok := address.X.Type().Underlying().(*types.Pointer)
	if !ok {
		return nil
	}
	fields, ok := pointer.Elem().Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	return fields.Field(address.Field)
}

// sourcesOf yields some values, and those of the same function that they are computed from.
func sourcesOf(values ...ssa.Value) iter.Seq[ssa.Value] {
	return func(yield func(ssa.Value) bool) {
		seen := map[ssa.Value]bool{nil: true}
		for pending := slices.Clone(values); len(pending) > 0; pending = pending[1:] {
			v := pending[0]
			if seen[v] {
				continue
			}
			seen[v] = true
			if !yield(v) {
				return
			}
			if instruction, ok := v.(ssa.Instruction); ok {
				pending = slices.Concat(pending, operandsOf(instruction), contentsOf(v))
			}
		}
	}
}

func operandsOf(instruction ssa.Instruction) (values []ssa.Value) {
	for _, operand := range instruction.Operands(nil) {
		values = append(values, *operand)
	}
	return values
}

// contentsOf returns what a function assigns to memory that it has made, or to parts of that.
func contentsOf(made ssa.Value) (values []ssa.Value) {
	switch made.(type) {
	case *ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice:
	default:
		return nil
	}
	for parts := []ssa.Value{made}; len(parts) > 0; parts = parts[1:] {
		for _, use := range *parts[0].Referrers() {
			switch use := use.(type) {
			case *ssa.FieldAddr, *ssa.IndexAddr:
				parts = append(parts, use.(ssa.Value))
			case *ssa.Store:
				if use.Addr == parts[0] {
					values = append(values, use.Val)
				}
			case *ssa.MapUpdate:
				if use.Map == parts[0] {
					values = append(values, use.Key, use.Value)
				}
			}
		}
	}
	return values
}

var (
	syncMapStore = lazy.Regexp(`^\(\*sync\.Map\)\.(Store|LoadOrStore|Swap)$`)
	atomicAdd    = lazy.Regexp(`^(sync/atomic\.Add\w+|\(\*sync/atomic\.\w+\)\.Add)$`)
)

// staticName returns that of the function that an instruction calls, or "".
func staticName(instruction ssa.Instruction) string {
	site, ok := instruction.(*ssa.Call)
	if !ok || site.Call.StaticCallee() == nil {
		return ""
	}
	return site.Call.StaticCallee().String()
}

// entryOf returns the map to which an instruction adds an entry, or nil.
func entryOf(instruction ssa.Instruction) (table, key, entry ssa.Value) {
	if update, ok := instruction.(*ssa.MapUpdate); ok {
		return update.Map, update.Key, update.Value
	}
	if syncMapStore().MatchString(staticName(instruction)) {
		arguments := instruction.(*ssa.Call).Call.Args
		return arguments[0], arguments[1], arguments[2]
	}
	return nil, nil, nil
}

// grownBy returns the address of the counter or the list that an instruction adds to, or nil.
func grownBy(instruction ssa.Instruction) ssa.Value {
	if atomicAdd().MatchString(staticName(instruction)) {
		return instruction.(*ssa.Call).Call.Args[0]
	}
	assignment, ok := instruction.(*ssa.Store)
	if !ok {
		return nil
	}
	var earlier ssa.Value
	switch value := assignment.Val.(type) {
	case *ssa.BinOp:
		earlier = value.X
	case *ssa.Call:
		if isBuiltin(value.Common(), "append") {
			earlier = value.Call.Args[0]
		}
	}
	if placeOf(earlier) != placeOf(assignment.Addr) {
		return nil
	}
	return assignment.Addr
}

// countedBy returns the place whose length or number a value is, or the zero place.
func countedBy(v ssa.Value) place {
	switch v := v.(type) {
	case *ssa.Call:
		if isBuiltin(v.Common(), "len") || atomicAdd().MatchString(staticName(v)) {
			return placeOf(v.Call.Args[0])
		}
	case *ssa.UnOp:
		if _, isElement := v.X.(*ssa.IndexAddr); !isElement && !mayRefer(v.Type()) {
			return placeOf(v)
		}
	}
	return place{}
}

// recordsOf returns a function's own records, each with the address or the map that it writes to.
func recordsOf(fn *ssa.Function) map[ssa.Instruction]ssa.Value {
	growing := map[ssa.Instruction]ssa.Value{}
	var results []ssa.Value
	for instruction := range instructionsOf(fn) {
		target, _, _ := entryOf(instruction)
		if target == nil {
			target = grownBy(instruction)
		}
		if placeOf(target).root != nil {
			growing[instruction] = target
		}
		if returned, ok := instruction.(*ssa.Return); ok {
			results = append(results, returned.Results...)
		}
	}
	if len(growing) == 0 {
		return nil
	}
	fromArguments := usingArguments(fn)
	records := map[ssa.Instruction]ssa.Value{}
	for instruction, target := range growing {
		isTold := isCounted(placeOf(target), results...)
		if isTold || fromArguments[instruction] && isRecordEntry(instruction, growing) {
			records[instruction] = target
		}
	}
	return records
}

// isCounted reports whether some values are computed from a place's length or number, other than by indexing.
func isCounted(p place, values ...ssa.Value) bool {
	for _, v := range values {
		indexes := map[ssa.Value]bool{}
		for source := range sourcesOf(v) {
			if element, ok := source.(*ssa.IndexAddr); ok && placeOf(element) == p {
				for index := range sourcesOf(element.Index) {
					indexes[index] = true
				}
			}
			if countedBy(source) == p && !indexes[source] {
				return true
			}
		}
	}
	return false
}

// isRecordEntry reports whether an instruction stores another entry than one computed from its key.
func isRecordEntry(instruction ssa.Instruction, growing map[ssa.Instruction]ssa.Value) bool {
	table, key, entry := entryOf(instruction)
	if table == nil {
		return false
	}
	switch entry := unboxed(entry).(type) {
	case *ssa.Const:
		return true
	case *ssa.Parameter: // a private function may be a memo's helper
		_, isGlobal := placeOf(table).root.(*ssa.Global)
		return isGlobal && entry != unboxed(key) && token.IsExported(entry.Parent().Name())
	case *ssa.BinOp:
		if placeOf(entry.X) == placeOf(table) {
			return true
		}
	}
	for _, target := range growing {
		if isCounted(placeOf(target), entry) {
			return true
		}
	}
	return false
}

func unboxed(v ssa.Value) ssa.Value {
	if box, ok := v.(*ssa.MakeInterface); ok {
		return box.X
	}
	return v
}

// recordedThrough returns the arguments in which a call keeps a record. To fill a table with constants is none.
func (s *Survey) recordedThrough(instruction ssa.Instruction, fromArguments bool) []ssa.Value {
	site, ok := instruction.(*ssa.Call)
	if !ok || !fromArguments && len(*site.Referrers()) == 0 {
		return nil
	}
	return argumentsAt(site.Common(), s.calleeOf(site.Common()).settled().records)
}

// recorders returns the functions whose stores in a variable must all be made in one process.
func (v *packageVariable) recorders(fromArguments upkeep) map[*node]bool {
	var withTheirs, withAny []*node
	isListed := v.isListed(fromArguments)
	for _, s := range v.stores {
		mayAdd := !s.isByCall || isTable(v.object.Type())
		switch {
		case s.fromArguments && (s.isRecord || isListed && mayAdd):
			withTheirs = append(withTheirs, s.by)
		case s.isRecord:
			withAny = append(withAny, s.by)
		}
	}
	found := callersOf(withTheirs, withArguments)
	maps.Copy(found, callersOf(withAny, directly))
	return found
}

// isListed reports whether cells have a function that plainly reads, lists or counts what others have stored.
func (v *packageVariable) isListed(fromArguments upkeep) bool {
	if len(fromArguments.dependents) == 0 {
		return false
	}
	readers := callersOf(v.readers, plainly)
	return slices.ContainsFunc(fromArguments.dependents, func(n *node) bool {
		return readers[n] && n.hasOutput && n.owner.Importable
	})
}

// isTable reports whether a type is a map, or a struct or a pointer to one with a map or a slice among its fields.
func isTable(t types.Type) bool {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || isMap(t) {
		return isMap(t)
	}
	return slices.ContainsFunc(PartsOf(fields), func(field types.Type) bool {
		_, isSlice := field.Underlying().(*types.Slice)
		return isSlice || isMap(field)
	})
}

func isMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok || t.String() == "sync.Map"
}
