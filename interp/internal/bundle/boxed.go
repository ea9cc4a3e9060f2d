package bundle

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

func (l *linker) Boxed() []reflect.Type {
	if !slices.ContainsFunc(l.types, func(t tableType) bool { return len(interfacesIn(t.real)) > 0 }) {
		return nil
	}
	for i := 0; i < len(l.types); i++ {
		for _, held := range interfacesIn(l.types[i].real) {
			l.addRequiredImplementers(held)
		}
	}
	l.eachInstruction(func(unit *check.Unit, instruction ssa.Instruction) {
		if boxing, ok := instruction.(*ssa.MakeInterface); ok {
			l.addParts(unit, boxing.X.Type())
		}
		if call, ok := instruction.(*ssa.Call); ok {
			l.addLibraryErrors(unit, call.Call.StaticCallee())
		}
	})
	var portable []reflect.Type
	for _, t := range l.types {
		if l.survey(t.text).needs == "" {
			portable = append(portable, t.real)
		}
	}
	return portable
}

// addRequiredImplementers adds the types that a required package may put into an interface of its own.
func (l *linker) addRequiredImplementers(iface reflect.Type) {
	if required.Lookup(iface.PkgPath()) == nil || iface.NumMethod() == 0 {
		return
	}
	pkg, err := library.Importer().Import(iface.PkgPath())
	if err != nil {
		return
	}
	for _, name := range pkg.Scope().Names() {
		t := reflection.Linked(iface.PkgPath(), name)
		if t != nil && reflect.PointerTo(t).Implements(iface) {
			_, _ = l.AddType(t) // the codec reports a value whose type is missing
		}
	}
}

func (l *linker) AddImplementers(t reflect.Type) {
	interfaces := interfacesIn(t)
	if len(interfaces) == 0 {
		return
	}
	built := l.program.BuiltTypes()
	slices.SortFunc(built, func(a, b reflect.Type) int { return strings.Compare(a.String(), b.String()) })
	for _, candidate := range built {
		if slices.ContainsFunc(interfaces, reflect.PointerTo(candidate).Implements) && !l.isSuperseded(candidate) {
			_, _ = l.AddType(candidate) // the codec reports a value whose type is missing
		}
	}
}

// isSuperseded reports whether a later cell has declared t's name again.
func (l *linker) isSuperseded(t reflect.Type) bool {
	origin, unit, _ := l.program.TypeOrigin(t)
	named, ok := origin.(*types.Named)
	if !ok {
		return false
	}
	e := unit.EntityOf(named.Obj())
	return e != nil && l.program.Catalog().Lookup(e.Name) != e
}

// interfacesIn lists the interface types that t is made of.
func interfacesIn(t reflect.Type) []reflect.Type {
	return slices.DeleteFunc(linkage.Parts(t), func(part reflect.Type) bool { return part.Kind() != reflect.Interface })
}

func (l *linker) AddErrorTypes() {
	errorType := types.Universe.Lookup("error").Type()
	makesErrors := false
	l.eachInstruction(func(_ *check.Unit, instruction ssa.Instruction) {
		boxing, ok := instruction.(*ssa.MakeInterface)
		makesErrors = makesErrors || ok && types.AssignableTo(boxing.X.Type(), errorType)
	})
	if !makesErrors {
		return
	}
	// An error may hold interfaces itself.
	l.eachInstruction(func(unit *check.Unit, instruction ssa.Instruction) {
		if boxing, ok := instruction.(*ssa.MakeInterface); ok {
			l.addParts(unit, boxing.X.Type())
		}
	})
}

// eachInstruction visits the program's functions, their literals and the instances of generic functions that they use.
func (l *linker) eachInstruction(visit func(*check.Unit, ssa.Instruction)) {
	scanned := map[*ssa.Function]bool{}
	var scan func(unit *check.Unit, fn *ssa.Function)
	scan = func(unit *check.Unit, fn *ssa.Function) {
		if scanned[fn] {
			return
		}
		scanned[fn] = true
		for _, block := range fn.Blocks {
			for _, instruction := range block.Instrs {
				visit(unit, instruction)
				for _, operand := range instruction.Operands(nil) {
					if used, ok := (*operand).(*ssa.Function); ok && (used.Parent() != nil || len(used.TypeArgs()) > 0) {
						scan(unit, used)
					}
				}
			}
		}
	}
	for i := 0; i < len(l.codes); i++ { // a type that visit adds brings its methods
		if code := l.codes[i]; code != nil {
			scan(code.Unit, code.SSA)
		}
	}
}

// addLibraryErrors adds the error types of a library function's package, if it returns an error.
func (l *linker) addLibraryErrors(unit *check.Unit, fn *ssa.Function) {
	if fn == nil || fn.Object() == nil || fn.Object().Pkg() == nil || fn.Object().Pkg() == unit.Pkg {
		return
	}
	errorType, results := types.Universe.Lookup("error").Type(), fn.Signature.Results()
	if results.Len() == 0 || !types.Identical(results.At(results.Len()-1).Type(), errorType) {
		return
	}
	path := fn.Object().Pkg().Path()
	for _, source := range append([]string{path}, errorSources[path]...) {
		pkg, err := library.Importer().Import(source)
		if err != nil {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			named, ok := pkg.Scope().Lookup(name).(*types.TypeName)
			isError := ok && strings.HasSuffix(name, "Error") &&
				types.AssignableTo(types.NewPointer(named.Type()), errorType)
			if isError || ok && source == "net" && strings.HasSuffix(name, "Addr") { // which a net.OpError holds
				l.addParts(unit, named.Type())
			}
		}
	}
}

// errorSources lists the packages whose errors another passes on.
var errorSources = map[string][]string{"regexp": {"regexp/syntax"}, "net/http": {"net", "net/url"}}

// addParts adds the named types that t is made of: the codec composes the rest.
func (l *linker) addParts(unit *check.Unit, t types.Type) {
	check.EachNamed(t, map[types.Type]bool{}, func(named *types.Named) {
		if real := l.program.RealType(unit, named); real != nil {
			_, _ = l.AddType(real) // the codec reports a value whose type is missing
			// The session boxes it under this type. Of two names for one type, a host answers with the later.
			_, _ = l.AddType(realtype.Current(real))
		}
	})
}
