package capture

import (
	"errors"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A session-bound closure cannot leave the session, and its code names the session's own variables. To give
// it a copy of those, its source is loaded as a program of its own. Data is copied there as it is to any host, and
// channels, files and the like are shared. That program declares the cells' types anew, with the same layouts, so
// values cross as they are. Only an interface could tell the two declarations apart.

// CopyBound returns, for each of the Request's Funcs that is session-bound and can have one, a closure
// of the same type with the code and the values of this moment. The other entries are zero.
func (b *Bundle) CopyBound() ([]reflect.Value, error) {
	copies, err := b.copyRoots(b.canCopy)
	if err != nil { // no source can name package display, say, but that is no reason to leave the others
		return b.copyRoots(func(root int) bool { return b.canCopy(root) && b.roots[root].behaviour.Needs == "" })
	}
	return copies, nil
}

func (b *Bundle) copyRoots(isWanted func(root int) bool) ([]reflect.Value, error) {
	copies := make([]reflect.Value, len(b.roots))
	wanted := b.reach(isWanted)
	if len(wanted.closures) == 0 {
		return copies, nil
	}
	p := packer{Bundle: b, linker: b.code.NewLinker(), numbers: map[unsafe.Pointer]int{}}
	if err := p.addClosures(wanted); err != nil {
		return copies, err
	}
	if _, err := p.addTypes(wanted); err != nil {
		return copies, err
	}
	p.addGlobals(wanted)
	closures, err := p.load()
	if err != nil {
		return copies, err
	}
	for i, r := range b.roots {
		if isWanted(i) {
			copies[i] = recast(closures[p.numbers[identity(r.fn)]], r.fn.Type())
		}
	}
	return copies, nil
}

// load returns the manifest's closures in a new program.
func (p *packer) load() (closures []reflect.Value, err error) {
	source, err := p.linker.Source()
	if err != nil {
		return nil, err
	}
	table, err := p.code.Load(source)
	if err != nil {
		return nil, err
	}
	var targets []any
	for _, factory := range p.manifest.Closures {
		fn, captured := table.Factories[factory]()
		closures, targets = append(closures, reflect.ValueOf(fn)), append(targets, captured...)
	}
	for _, global := range p.manifest.Globals {
		targets = append(targets, table.Globals[global])
	}
	var from, to []reflect.Value
	for i, address := range p.variables {
		target := reflect.ValueOf(targets[i])
		if p.graph.variables[keyOf(linkage.Variable{Address: address})].isShared() {
			target.Elem().Set(recast(address.Elem(), target.Type().Elem()))
		} else {
			from, to = append(from, address), append(to, target)
		}
	}
	values, _, err := codec.AppendVars(nil, from, codec.Hooks{
		Types: unpack.TypeNames(p.linker.Types()), Extern: p.extern,
	})
	if err != nil {
		return nil, err
	}
	var types []reflect.Type
	for _, pointer := range table.Types {
		types = append(types, reflect.TypeOf(pointer).Elem())
	}
	p.copiedTypes, p.ownTypes = unpack.TypeNames(types), unpack.TypeNames(p.linker.Types())
	resolve := func(id int, t reflect.Type) (reflect.Value, error) { return closures[id].Convert(t), nil }
	_, err = codec.DecodeVars(values, to, codec.Hooks{Types: unpack.TypeNames(types), Resolve: resolve})
	return closures, err
}

// OwnError returns an error that one of CopyBound's closures may have made, under the session's own types.
func (b *Bundle) OwnError(err error) error {
	if b.copiedTypes == nil || err == nil {
		return err
	}
	// It may as well come from a closure that has not been copied.
	return errors.Join(codec.DecodeCause(codec.AppendCause(nil, err, b.copiedTypes, nil), b.ownTypes, nil), err)
}

// recast returns a shallow copy of v as another declaration of its type.
func recast(v reflect.Value, t reflect.Type) reflect.Value {
	return reflect.NewAt(t, reflection.Copy(v).Addr().UnsafePointer()).Elem()
}

// isShared reports whether a closure's copy must refer to the same memory as the variable does.
func (v *variable) isShared() bool { return v.uncopyable != "" || len(v.states) > 0 }

func (b *Bundle) canCopy(root int) bool {
	r := b.roots[root]
	if !b.Facts[root].Bound || r.behaviour == nil || len(r.variables) == 0 {
		return false
	}
	if slices.ContainsFunc(r.closures, func(c *closure) bool { return c.obstacle != nil }) {
		return false
	}
	crossing := slices.Collect(r.fn.Type().Ins())
	for result := range r.fn.Type().Outs() {
		if result != reflect.TypeFor[error]() { // see OwnError
			crossing = append(crossing, result)
		}
	}
	for _, v := range r.variables {
		if t := v.Address.Type().Elem(); v.isShared() {
			if len(v.closures) > 0 || embedsObject(t) {
				return false
			}
			crossing = append(crossing, t)
		}
	}
	boxesOwnTypes := slices.ContainsFunc(b.graph.linker.Boxed(), func(t reflect.Type) bool {
		return hasPart(t, isCells)
	})
	return !boxesOwnTypes || !slices.ContainsFunc(crossing, func(t reflect.Type) bool {
		return mayBox(t, map[reflect.Type]bool{})
	})
}

func isCells(t reflect.Type) bool { return t.PkgPath() == "main" }

func isLibrarys(t reflect.Type) bool { return t.PkgPath() != "" && !isCells(t) }

// embedsObject reports whether a value holds a library's object itself, as a
// sync.WaitGroup variable does, and no pointer to it.
func embedsObject(t reflect.Type) bool {
	switch {
	case t.Kind() == reflect.Array:
		return embedsObject(t.Elem())
	case t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]():
		return false
	}
	return isLibrarys(t) || slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
		return embedsObject(f.Type)
	})
}

// mayBox reports whether cells can put their values into interfaces, and take them out, by way of a value of type t.
func mayBox(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	var parts []reflect.Type
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Func:
		parts = slices.AppendSeq(slices.Collect(t.Ins()), t.Outs())
	case reflect.Map:
		parts = []reflect.Type{t.Key(), t.Elem()}
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		parts = []reflect.Type{t.Elem()}
	case reflect.Struct:
		if isLibrarys(t) {
			return slices.Contains([]string{"sync", "sync/atomic", "container/list", "container/ring"}, t.PkgPath())
		}
		for f := range t.Fields() {
			parts = append(parts, f.Type)
		}
	}
	return slices.ContainsFunc(parts, func(part reflect.Type) bool { return mayBox(part, seen) })
}
