package check

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A typeWriter writes a type's structure, and leaves its named types to named.
type typeWriter struct {
	strings.Builder
	// named reports whether what it has written stands for the type arguments too.
	named func(*types.Named) (whole bool)
	// member writes the name of a field or method.
	member func(types.Object)
	// unsafe writes the name of that package.
	unsafe func()
}

func (w *typeWriter) write(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		whole := w.named(t)
		if arguments := t.TypeArgs(); arguments.Len() > 0 && !whole {
			w.list("[", arguments.Len(), ", ", "]", func(i int) { w.write(arguments.At(i)) })
		}
	case *types.Pointer:
		w.prefixed("*", t.Elem())
	case *types.Slice:
		w.prefixed("[]", t.Elem())
	case *types.Array:
		w.prefixed(fmt.Sprintf("[%d]", t.Len()), t.Elem())
	case *types.Map:
		w.prefixed("map[", t.Key())
		w.prefixed("]", t.Elem())
	case *types.Chan:
		openings := [...]string{types.SendRecv: "chan (", types.SendOnly: "chan<- (", types.RecvOnly: "<-chan ("}
		w.prefixed(openings[t.Dir()], t.Elem())
		w.WriteString(")")
	case *types.Signature:
		w.WriteString("func")
		w.signature(t)
	case *types.Struct:
		w.list("struct{", t.NumFields(), "; ", "}", func(i int) { w.field(t.Field(i), t.Tag(i)) })
	case *types.Interface:
		w.list("interface{", t.NumMethods(), "; ", "}", func(i int) {
			w.member(t.Method(i))
			w.signature(t.Method(i).Signature())
		})
	case *types.TypeParam:
		fmt.Fprintf(w, "$%d", t.Index())
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			w.unsafe()
		}
		w.WriteString(types.Typ[types.Default(t).(*types.Basic).Kind()].Name())
	}
}

func (w *typeWriter) prefixed(prefix string, t types.Type) {
	w.WriteString(prefix)
	w.write(t)
}

func (w *typeWriter) list(opening string, n int, separator, closing string, item func(int)) {
	w.WriteString(opening)
	for i := range n {
		if i > 0 {
			w.WriteString(separator)
		}
		item(i)
	}
	w.WriteString(closing)
}

func (w *typeWriter) field(field *types.Var, tag string) {
	w.member(field)
	w.prefixed(" ", field.Type())
	if tag != "" {
		w.WriteString(" " + strconv.Quote(tag))
	}
}

func (w *typeWriter) signature(s *types.Signature) {
	w.list("(", s.Params().Len(), ", ", ")", func(i int) {
		if parameter := s.Params().At(i).Type(); s.Variadic() && i == s.Params().Len()-1 {
			w.prefixed("...", parameter.Underlying().(*types.Slice).Elem())
		} else {
			w.write(parameter)
		}
	})
	if s.Results().Len() > 0 {
		w.list(" (", s.Results().Len(), ", ", ")", func(i int) { w.write(s.Results().At(i).Type()) })
	}
}

func isEmbedded(member types.Object) bool {
	field, ok := member.(*types.Var)
	return ok && field.Embedded()
}

// Key returns a text that is equal for identical types, whichever units they come from.
func (u *Unit) Key(t types.Type) string {
	w := &typeWriter{}
	w.unsafe = func() { w.WriteString("unsafe.") }
	within := map[*types.Named]bool{}
	w.named = func(named *types.Named) bool {
		object := named.Obj()
		switch e := u.EntityOf(object); {
		case e != nil:
			w.WriteString(e.UniqueName())
		case object.Pkg() == nil:
			w.WriteString(object.Name())
		case object.Pkg() != u.Pkg && !IsLocal(object):
			w.WriteString(object.Pkg().Path() + "." + object.Name())
		default: // each instance of a generic function has its own
			at := u.Position(object.Pos())
			fmt.Fprintf(w, "%s@%p+%d", object.Name(), at.Source, at.Offset)
			for _, argument := range u.InstanceOf(object) {
				w.prefixed(";", argument)
			}
			if !within[named] {
				within[named] = true
				w.prefixed("=", named.Underlying())
			}
		}
		return false
	}
	w.member = func(member types.Object) {
		if isEmbedded(member) {
			w.WriteString("embedded ")
		}
		if !member.Exported() {
			w.WriteString(member.Pkg().Path() + ".")
		}
		w.WriteString(catalog.Plain(member.Name()))
	}
	w.write(t)
	return w.String()
}

// IsLocal reports whether a type is declared inside a function.
func IsLocal(object *types.TypeName) bool {
	return object.Pos().IsValid() && object.Pkg() != nil && object.Pkg().Scope().Lookup(object.Name()) != object
}

// VariableDefinition returns "var name T" for a variable e of type t, or nil if t holds a local type.
func (u *Unit) VariableDefinition(e *catalog.Entity, t types.Type) *catalog.Definition {
	w, d, local := &typeWriter{}, &catalog.Definition{}, false
	refer := func(text string, ref catalog.Ref) {
		ref.Span = catalog.Span{Start: w.Len(), End: w.Len() + len(text)}
		d.Refs = append(d.Refs, ref)
		w.WriteString(text)
	}
	w.named = func(named *types.Named) bool {
		object := named.Obj()
		if declared := u.EntityOf(object); declared != nil {
			refer(declared.Name, catalog.Ref{Entity: declared})
		} else if object.Pkg() == nil {
			w.WriteString(object.Name())
		} else if IsLocal(object) {
			local = true
		} else if path, name, public := library.PublicName(named); public {
			refer(library.Name(path), catalog.Ref{Import: path})
			w.WriteString("." + name)
			return name != object.Name() // an alias of an instance
		} else {
			refer("hidden", catalog.Ref{Hidden: named})
			return true
		}
		return false
	}
	w.member = func(member types.Object) {
		if !isEmbedded(member) {
			w.WriteString(member.Name())
		}
	}
	w.unsafe = func() {
		refer("unsafe", catalog.Ref{Import: "unsafe"})
		w.WriteString(".")
	}
	w.WriteString("var ")
	refer(e.Name, catalog.Ref{Entity: e, Access: catalog.Declares})
	w.prefixed(" ", t)
	if local {
		return nil
	}
	d.Source, d.End = &catalog.Source{Text: w.String()}, w.Len()
	return d
}
