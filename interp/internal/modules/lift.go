package modules

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/library/symbols"
)

// A job's program can name only what is exported, and only the compiler knows what a compiled closure has captured.
// So a package of the user's that builds streams is compiled from a rewritten source, with its lines in their places.
//
//	s.Filter(func(n int) bool { return n > least })
//
// becomes a method value of a struct that points to the captured variables,
//
//	s.Filter((renoir_Above_func1{&least}).call)
//
// and the method calls an exported function with the literal's body. A job calls that as it would any other:
//
//	func Renoir_Above_func1(renoir_least *int, n int) bool { return n > (*renoir_least) }
//
// Private functions and methods that serve as values, and private types, get exported names too.

// lift returns the rewritten files by their names, and what it has lifted.
func (e *examined) lift(standard map[string]bool) (texts map[string][]byte, lifted []required.Lifted) {
	l := &lifting{examined: e, standard: standard, taken: map[string]int{}, forwarded: map[forwarded]bool{}}
	texts = map[string][]byte{}
	for _, file := range e.files {
		f := &liftedFile{lifting: l, file: file, imports: map[*types.Package]string{}}
		f.findUses()
		for _, declaration := range file.Decls {
			f.liftIn(declaration)
		}
		if f.added.Len() > 0 {
			text := f.text(file.FileStart, file.FileEnd, f.edits) + "\n" + f.added.String()
			texts[e.fset.File(file.Pos()).Name()] = []byte(text)
		}
	}
	return texts, l.lifted
}

func (e *examined) buildsStreams() bool {
	return e.InFolder && e.Importable && slices.Contains(e.Imports, linkage.RenoirPath)
}

// A lifting is the rewriting of one package.
type lifting struct {
	*examined
	standard  map[string]bool // by path
	lifted    []required.Lifted
	taken     map[string]int // how many names have begun so
	forwarded map[forwarded]bool
}

// A forwarded is a function or method that serves as a value.
type forwarded struct {
	fn *types.Func
	// isBound tells a method value from a method expression.
	isBound bool
}

type liftedFile struct {
	*lifting
	file    *ast.File
	imports map[*types.Package]string
	// local holds the expressions whose values stay here: they are called, or given to a standard function.
	local map[ast.Node]bool
	edits []edit
	added strings.Builder
}

type edit struct {
	start, end token.Pos
	text       string
}

// text returns a span of the file with some edits, which must not overlap.
func (f *liftedFile) text(start, end token.Pos, edits []edit) string {
	source := f.texts[f.file]
	var text strings.Builder
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	for _, e := range append(slices.Clip(edits), edit{start: end, end: end}) {
		text.Write(source[start-f.file.FileStart : e.start-f.file.FileStart])
		text.WriteString(e.text)
		start = e.end
	}
	return text.String()
}

// lineAt returns a directive that gives the text after it a position in the file.
func (f *liftedFile) lineAt(pos token.Pos) string {
	at := f.fset.Position(pos)
	return fmt.Sprintf("/*line %s:%d:%d*/", at.Filename, at.Line, at.Column)
}

func (f *liftedFile) findUses() {
	f.local = map[ast.Node]bool{}
	literals := map[types.Object]ast.Expr{} // by the variable that each is assigned to
	var names []*ast.Ident
	captured := map[*ast.Ident]bool{}
	for node := range ast.Preorder(f.file) {
		switch node := node.(type) {
		case *ast.FuncLit:
			for _, name := range f.outerUses(node) {
				captured[name] = true
			}
		case *ast.ImportSpec:
			if name := f.info.PkgNameOf(node); name.Name() != "_" {
				f.imports[name.Imported()] = strings.TrimPrefix(name.Name(), ".")
			}
		case *ast.CallExpr:
			f.noteCall(node)
		case *ast.AssignStmt:
			name, isName := node.Lhs[0].(*ast.Ident)
			literal, isLiteral := node.Rhs[0].(*ast.FuncLit)
			if isName && isLiteral && node.Tok == token.DEFINE {
				literals[f.info.ObjectOf(name)], f.local[literal] = literal, true
			}
		case *ast.Ident:
			names = append(names, node)
		}
	}
	for _, name := range names {
		literal := literals[f.info.Uses[name]]
		if literal != nil && (captured[name] || !f.local[name]) {
			f.local[literal] = false
		}
	}
}

func (f *liftedFile) noteCall(call *ast.CallExpr) {
	callee := ast.Unparen(call.Fun)
	f.local[callee] = true
	selector, ok := callee.(*ast.SelectorExpr)
	if !ok {
		return
	}
	fn, ok := f.info.Uses[selector.Sel].(*types.Func)
	if ok && fn.Pkg() != nil && f.standard[fn.Pkg().Path()] {
		for _, argument := range call.Args {
			f.local[argument] = true
		}
	}
}

func (f *liftedFile) liftIn(declaration ast.Decl) {
	owner := "var"
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		signature := f.info.Defs[d.Name].(*types.Func).Signature()
		if signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0 {
			return
		}
		owner = d.Name.Name
	case *ast.GenDecl:
		f.exportTypes(d)
	}
	for node := range ast.Preorder(declaration) {
		f.forwardValue(node)
	}

	var literals []*ast.FuncLit
	ast.Inspect(declaration, func(node ast.Node) bool {
		literal, ok := node.(*ast.FuncLit)
		if !ok || f.local[literal] || f.takesStream(literal) {
			return true
		}
		literals = append(literals, literal)
		return false
	})
	// The engine would not see what one that is left behind shares with the others.
	if slices.ContainsFunc(literals, f.mustStay) {
		return
	}
	for _, literal := range literals {
		f.liftLiteral(literal, f.newName(owner+"_func"))
	}
}

func (l *lifting) newName(stem string) string {
	l.taken[stem]++
	return fmt.Sprint(stem, l.taken[stem])
}

func (f *liftedFile) exportTypes(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		spec, ok := spec.(*ast.TypeSpec)
		if !ok || spec.Name.IsExported() || spec.Name.Name == "_" || symbols.IsGeneric(f.info.Defs[spec.Name]) {
			continue
		}
		fmt.Fprintf(&f.added, "type %stype_%s = %[2]s\n", required.LiftedPrefix, spec.Name)
	}
}

// takesStream reports whether a literal is one such as a loop's body, which only the session calls.
func (f *liftedFile) takesStream(literal *ast.FuncLit) (takes bool) {
	eachTypeName(f.info.TypeOf(literal), func(name *types.TypeName) {
		isRenoirs := name.Pkg() != nil && name.Pkg().Path() == linkage.RenoirPath
		takes = takes || isRenoirs && !slices.Contains(linkage.PortableNames(), name.Name())
	})
	return takes
}

// outerUses returns the names in a literal that stand for what a function around it has declared.
func (f *liftedFile) outerUses(literal *ast.FuncLit) (names []*ast.Ident) {
	for node := range ast.Preorder(literal) {
		name, _ := node.(*ast.Ident)
		object := f.info.Uses[name]
		if object == nil || !isLocal(object) {
			continue
		}
		if object.Pos() < literal.Pos() || object.Pos() >= literal.End() {
			names = append(names, name)
		}
	}
	return names
}

func isLocal(object types.Object) bool {
	_, isImport := object.(*types.PkgName)
	return !isImport && object.Pkg() != nil && object.Parent() != nil && object.Parent() != object.Pkg().Scope()
}

// mustStay reports whether a literal would not mean the same as a top-level function.
func (f *liftedFile) mustStay(literal *ast.FuncLit) (must bool) {
	ast.Inspect(literal.Body, func(node ast.Node) bool {
		name, _ := node.(*ast.Ident)
		must = must || f.info.Uses[name] == types.Universe.Lookup("recover")
		_, isInner := node.(*ast.FuncLit)
		return !isInner
	})
	for _, name := range f.outerUses(literal) {
		variable, isVariable := f.info.Uses[name].(*types.Var)
		must = must || !isVariable || !f.canSpell(variable.Type())
	}
	return must || !f.canSpell(f.info.TypeOf(literal))
}

func (f *liftedFile) canSpell(t types.Type) bool {
	can := true
	eachTypeName(t, func(name *types.TypeName) {
		if name.Pkg() == nil || name.Pkg() == f.types {
			can = can && !isLocal(name)
			return
		}
		path := name.Pkg().Path()
		can = can && name.Exported() && (!required.IsInternal(path) || slices.Contains(f.Imports, path))
	})
	return can
}

func (f *liftedFile) spell(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		name, isImported := f.imports[pkg]
		if isImported || pkg == f.types {
			return name
		}
		name = fmt.Sprint("renoir_import", len(f.imports))
		f.imports[pkg] = name
		clause := f.file.Name.End()
		f.edits = append(f.edits, edit{clause, clause, "; import " + name + " " + strconv.Quote(pkg.Path())})
		return name
	})
}

func (f *liftedFile) liftLiteral(literal *ast.FuncLit, name string) {
	var captured []string
	var fields, addresses, parameters, arguments string
	var inBody []edit
	for _, use := range f.outerUses(literal) {
		pointer := required.CapturedPrefix + use.Name
		inBody = append(inBody, edit{use.Pos(), use.End(), "(*" + pointer + ")"})
		if slices.Contains(captured, use.Name) {
			continue
		}
		captured = append(captured, use.Name)
		declared := pointer + " *" + f.spell(f.info.TypeOf(use))
		fields += declared + "; "
		parameters += declared + ", "
		addresses += "&" + use.Name + ", "
		arguments += "renoir_c." + pointer + ", "
	}
	signature := f.info.TypeOf(literal).(*types.Signature)
	holder, exported := "renoir_"+name, required.LiftedPrefix+name
	f.edits = append(f.edits,
		edit{literal.Pos(), literal.End(), "(" + holder + "{" + addresses + "}).call" + f.lineAt(literal.End())})

	fmt.Fprintf(&f.added, "type %s struct{ %s}\n", holder, fields)
	f.addForwarder(literal.Pos(), "(renoir_c "+holder+") call(", signature, exported+"("+arguments)
	parameters += f.spellVariables(signature.Params(), signature.Variadic(), ownName)
	fmt.Fprintf(&f.added, "%sfunc %s(%s) (%s) %s%s\n", f.lineAt(literal.Pos()), exported, parameters,
		f.spellVariables(signature.Results(), false, resultName),
		f.lineAt(literal.Body.Pos()), f.text(literal.Body.Pos(), literal.Body.End(), inBody))
	f.addSample(required.Lifted{Name: exported, Captured: captured}, holder+"{}.call")
}

func ownName(_ int, v *types.Var) string      { return cmp.Or(v.Name(), "_") }
func resultName(_ int, v *types.Var) string   { return v.Name() }
func argumentName(i int, _ *types.Var) string { return fmt.Sprint("renoir_argument", i) }
func noName(int, *types.Var) string           { return "" }

func (f *liftedFile) spellVariables(tuple *types.Tuple, variadic bool, name func(int, *types.Var) string) string {
	var list []string
	for i := range tuple.Len() {
		t, dots := tuple.At(i).Type(), ""
		if variadic && i == tuple.Len()-1 {
			t, dots = t.(*types.Slice).Elem(), "..."
		}
		list = append(list, name(i, tuple.At(i))+" "+dots+f.spell(t))
	}
	return strings.Join(list, ", ")
}

// addForwarder declares a function that passes its arguments on. Its head and the call each lack those arguments.
func (f *liftedFile) addForwarder(at token.Pos, head string, signature *types.Signature, call string) {
	var arguments []string
	for i := range signature.Params().Len() {
		arguments = append(arguments, argumentName(i, nil))
	}
	call += strings.Join(arguments, ", ")
	if signature.Variadic() {
		call += "..."
	}
	if signature.Results().Len() > 0 {
		call = "return " + call
	}
	fmt.Fprintf(&f.added, "%sfunc %s%s) (%s) { %s) }\n", f.lineAt(at), head,
		f.spellVariables(signature.Params(), signature.Variadic(), argumentName),
		f.spellVariables(signature.Results(), false, noName), call)
}

func (f *liftedFile) addSample(lifted required.Lifted, sample string) {
	f.lifted = append(f.lifted, lifted)
	fmt.Fprintf(&f.added, "func %s() interface{} { return %s }\n", lifted.Sample(), sample)
}

// forwardValue gives an exported name to the function or method whose value a node is, if it needs one.
func (f *liftedFile) forwardValue(node ast.Node) {
	if f.local[node] {
		return
	}
	var value forwarded
	switch node := node.(type) {
	case *ast.Ident:
		value.fn, _ = f.info.Uses[node].(*types.Func)
		if value.fn == nil || value.fn.Signature().Recv() != nil {
			return
		}
	case *ast.SelectorExpr:
		selection := f.info.Selections[node]
		if selection == nil || selection.Kind() == types.FieldVal {
			return
		}
		value = forwarded{selection.Obj().(*types.Func), selection.Kind() == types.MethodVal}
	default:
		return
	}
	signature := value.fn.Signature()
	hasName := f.forwarded[value] || value.fn.Exported() && !value.isBound
	if hasName || symbols.IsGeneric(value.fn) || !f.canSpell(signature) {
		return
	}
	f.forwarded[value] = true
	lifted := required.Lifted{Name: required.LiftedPrefix + f.newName(value.fn.Name()+"_value")}
	if signature.Recv() == nil {
		f.addForwarder(node.Pos(), lifted.Name+"(", signature, value.fn.Name()+"(")
		f.addSample(lifted, value.fn.Name())
		return
	}
	if types.IsInterface(signature.Recv().Type()) || !f.canSpell(signature.Recv().Type()) {
		return
	}
	receiver := f.spell(signature.Recv().Type())
	head := lifted.Name + "(renoir_receiver " + receiver + ", "
	f.addForwarder(node.Pos(), head, signature, "renoir_receiver."+value.fn.Name()+"(")
	if value.isBound {
		lifted.Method = value.fn.Name()
		f.addSample(lifted, "(*new("+receiver+"))."+value.fn.Name())
	} else {
		f.addSample(lifted, "("+receiver+")."+value.fn.Name())
	}
}
