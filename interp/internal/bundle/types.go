package bundle

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// spellReal writes a run-time type. The engine composes types of its own from the users'.
func (l *linker) spellReal(t reflect.Type) text {
	if t.Name() == "" {
		switch t.Kind() {
		case reflect.Pointer:
			return join("*", l.spellReal(t.Elem()))
		case reflect.Slice:
			return join("[]", l.spellReal(t.Elem()))
		case reflect.Array:
			return join(fmt.Sprintf("[%d]", t.Len()), l.spellReal(t.Elem()))
		case reflect.Map:
			return join("map[", l.spellReal(t.Key()), "]", l.spellReal(t.Elem()))
		case reflect.Struct:
			var fields []text
			for f := range t.Fields() {
				if required.Lookup(f.PkgPath) != nil {
					return privateField(f.Name, f.PkgPath)
				}
				fields = append(fields, spellField(f.Name, f.Anonymous, l.spellReal(f.Type), string(f.Tag)))
			}
			return join("struct{", separated(fields, "; "), "}")
		case reflect.Func:
			return l.spellRealFunc(t)
		}
	}
	if origin, unit, ok := l.program.TypeOrigin(t); ok {
		return l.spellType(unit, origin)
	}
	return l.spellType(nil, library.TypeOf(t))
}

func (l *linker) spellRealFunc(t reflect.Type) text {
	var params, results []text
	for param := range t.Ins() {
		params = append(params, l.spellReal(param))
	}
	if last := len(params) - 1; t.IsVariadic() {
		params[last] = join("...", l.spellReal(t.In(last).Elem()))
	}
	for result := range t.Outs() {
		results = append(results, l.spellReal(result))
	}
	return join("func(", separated(params, ", "), ") (", separated(results, ", "), ")")
}

func privateField(name, path string) text { return faulty("the field %s is private to %s", name, path) }

func spellField(name string, embedded bool, typ text, tag string) text {
	if !embedded {
		typ = join(name+" ", typ)
	}
	if tag != "" {
		typ = join(typ, " "+strconv.Quote(tag))
	}
	return typ
}

// spellType writes a type of a unit, or with a nil unit, of the library.
func (l *linker) spellType(unit *check.Unit, t types.Type) text {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return l.qualified("unsafe", "unsafe", "Pointer")
		}
		return join(t.Name())
	case *types.Named:
		return l.spellNamed(unit, t)
	case *types.TypeParam:
		if t.Obj().Name() == "_" {
			return join(fmt.Sprint("renoir_param", t.Index()))
		}
		return join(t.Obj().Name())
	case *types.Pointer:
		return join("*", l.spellType(unit, t.Elem()))
	case *types.Slice:
		return join("[]", l.spellType(unit, t.Elem()))
	case *types.Array:
		return join(fmt.Sprintf("[%d]", t.Len()), l.spellType(unit, t.Elem()))
	case *types.Map:
		return join("map[", l.spellType(unit, t.Key()), "]", l.spellType(unit, t.Elem()))
	case *types.Chan:
		keywords := map[types.ChanDir]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}
		keyword := keywords[t.Dir()]
		return join(keyword+" (", l.spellType(unit, t.Elem()), ")")
	case *types.Signature:
		return join("func", l.spellSignature(unit, t))
	case *types.Struct:
		var fields []text
		for i := range t.NumFields() {
			f := t.Field(i)
			if !f.Exported() && f.Pkg() != nil && required.Lookup(f.Pkg().Path()) != nil {
				return privateField(f.Name(), f.Pkg().Path())
			}
			typ := l.spellType(unit, f.Type())
			fields = append(fields, spellField(catalog.Plain(f.Name()), f.Embedded(), typ, t.Tag(i)))
		}
		return join("struct{", separated(fields, "; "), "}")
	case *types.Interface:
		return l.spellInterface(unit, t)
	case *types.Union:
		var terms []text
		for term := range t.Terms() {
			terms = append(terms, join(map[bool]string{true: "~"}[term.Tilde()], l.spellType(unit, term.Type())))
		}
		return separated(terms, " | ")
	}
	return faulty("the type %v cannot be written", t)
}

func (l *linker) spellInterface(unit *check.Unit, t *types.Interface) text {
	var elements []text
	for embedded := range t.EmbeddedTypes() {
		elements = append(elements, l.spellType(unit, embedded))
	}
	for method := range t.ExplicitMethods() {
		elements = append(elements, join(method.Name(), l.spellSignature(unit, method.Signature())))
	}
	return join("interface{", separated(elements, "; "), "}")
}

func (l *linker) spellSignature(unit *check.Unit, t *types.Signature) text {
	var params []text
	for i := range t.Params().Len() {
		params = append(params, l.spellParameter(unit, t, i))
	}
	return join("(", separated(params, ", "), ")", l.spellResults(unit, t))
}

func (l *linker) spellParameter(unit *check.Unit, t *types.Signature, i int) text {
	param := t.Params().At(i).Type()
	if t.Variadic() && i == t.Params().Len()-1 {
		return join("...", l.spellType(unit, param.(*types.Slice).Elem()))
	}
	return l.spellType(unit, param)
}

func (l *linker) spellResults(unit *check.Unit, t *types.Signature) text {
	var results []text
	for result := range t.Results().Variables() {
		results = append(results, l.spellType(unit, result.Type()))
	}
	return join(" (", separated(results, ", "), ")")
}

// spellArguments writes type arguments in their brackets, or nothing.
func (l *linker) spellArguments(unit *check.Unit, arguments []types.Type) text {
	if len(arguments) == 0 {
		return nil
	}
	var list []text
	for _, argument := range arguments {
		list = append(list, l.spellType(unit, argument))
	}
	return join("[", separated(list, ", "), "]")
}

func (l *linker) spellParams(unit *check.Unit, params *types.TypeParamList) text {
	if params.Len() == 0 {
		return nil
	}
	var list []text
	for param := range params.TypeParams() {
		list = append(list, join(l.spellType(unit, param), " ", l.spellType(unit, param.Constraint())))
	}
	return join("[", separated(list, ", "), "]")
}

func (l *linker) spellNamed(unit *check.Unit, t *types.Named) text {
	object := t.Obj()
	arguments := slices.Collect(t.TypeArgs().Types())
	switch {
	case object.Pkg() == nil:
		return join(object.Name())
	case unit == nil || object.Pkg() != unit.Pkg:
		return join(l.member(object), l.spellArguments(unit, arguments))
	}
	if e := unit.EntityOf(object); e != nil {
		return join(l.nameOf(e), l.spellArguments(unit, arguments))
	}
	s, params := l.hoistType(unit, object.Pos())
	if params.Len() == 0 {
		return join(s, l.spellArguments(unit, arguments))
	}
	if object.Parent() != nil { // as the generic function itself sees it
		return join(s, l.spellArguments(unit, asTypes(params)))
	}
	if instance := unit.InstanceOf(object); instance != nil {
		return join(s, l.spellArguments(unit, instance))
	}
	return faulty("the type %s is local to a generic function", object.Name())
}

// member writes a function or type of the library.
func (l *linker) member(object types.Object) text {
	pkg := object.Pkg()
	if isOffered(object) {
		return l.qualified(pkg.Path(), pkg.Name(), object.Name())
	}
	// Some types are offered only under an alias, such as json.RawMessage since Go 1.27.
	if named, ok := object.Type().(*types.Named); ok {
		path, name, public := library.PublicName(named)
		if public && (path != pkg.Path() || name != object.Name()) {
			return l.qualified(path, library.Name(path), name)
		}
	}
	return faulty("%s.%s is private to its package", pkg.Name(), object.Name())
}

// isOffered reports whether cells could name a library's object. Private fields lead to
// types that they cannot, such as a platform's own, or atomic.Pointer[os.dirInfo].
func isOffered(object types.Object) bool {
	name, arguments, _ := strings.Cut(object.Name(), "[")
	pkg, err := library.Importer().Import(object.Pkg().Path())
	return err == nil && object.Exported() && pkg.Scope().Lookup(name) != nil && !strings.Contains(arguments, ".")
}
