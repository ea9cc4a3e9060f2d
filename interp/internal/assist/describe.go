package assist

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/lex"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp/internal/assist/manual"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// describe documents an object, which may be a field or method of owner.
func (a *Assistant) describe(s *site, object types.Object, owner types.Type) string {
	if page, ok := pageOf(pageName(object, owner)); ok {
		return render(page, object)
	}
	declaration := plain(types.ObjectString(object, qualifier))
	if constant, ok := object.(*types.Const); ok {
		declaration += " = " + constant.Val().String()
	}
	entity := s.EntityOf(object)
	if entity == nil || entity.Definition == nil {
		return paragraphs(declaration, methodList(object))
	}
	definition := entity.Definition
	switch entity.Kind {
	case catalog.Var:
		if entity.Address.IsValid() {
			declaration += " = " + a.Preview(entity)
		}
		return declaration
	case catalog.Type:
		declaration = definition.Keyword + definition.Source.Text[definition.Start:definition.End]
	case catalog.Func, catalog.Method:
		declaration = strings.TrimSpace(definition.Source.Text[definition.Start:definition.Header])
	}
	return paragraphs(declaration, commentAbove(definition.Source.Text, definition.Start), methodList(object))
}

// commentAbove returns the text of the // lines just before the line around offset.
func commentAbove(text string, offset int) string {
	var comment []string
	for _, line := range slices.Backward(slices.Collect(strings.Lines(text[:lex.LineStart(text, offset)]))) {
		rest, isComment := strings.CutPrefix(strings.TrimSpace(line), "//")
		if !isComment {
			break
		}
		comment = append(comment, strings.TrimPrefix(rest, " "))
	}
	slices.Reverse(comment)
	return strings.Join(comment, "\n")
}

// pageName says where in the manuals an object would be. The path is "" for users' own.
func pageName(object types.Object, owner types.Type) (path, name string) {
	switch {
	case owner != nil:
		if named, ok := pointee(owner).(*types.Named); ok && named.Obj().Pkg() != nil {
			if path, name, ok := library.PublicName(named); ok {
				return path, name + "." + object.Name()
			}
		}
		// It may have been promoted from a library type into a user's.
		if method, ok := object.(*types.Func); ok && method.Signature().Recv() != nil {
			if receiver := method.Signature().Recv().Type(); pointee(receiver) != pointee(owner) {
				return pageName(object, receiver)
			}
		}
	case object.Pkg() == nil:
		return "builtin", object.Name()
	case library.Name(object.Pkg().Path()) != "" && object.Parent() != nil:
		return object.Pkg().Path(), object.Name()
	}
	return "", ""
}

func pageOf(path, name string) (manual.Page, bool) {
	if path == "" {
		return manual.Page{}, false
	}
	return manual.Of(path).Page(name)
}

// A productPage is a page of package renoir or display.
type productPage struct {
	manual.Page
	path string
}

func productPages() []productPage {
	var pages []productPage
	for _, path := range []string{library.RenoirPath, library.DisplayPath} {
		for _, page := range manual.Of(path).Pages() {
			if page.Name != "" {
				pages = append(pages, productPage{page, path})
			}
		}
	}
	return pages
}

// splitLast splits Stream.Map; the owner of a plain name is "".
func splitLast(name string) (owner, last string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

// render lays out a page. Its object may be nil.
func render(page manual.Page, object types.Object) string {
	example := ""
	if page.Example != "" {
		example = "Example:\n\n" + page.Example
	}
	_, isType := object.(*types.TypeName)
	if isType && borrowed().MatchString(page.Declaration) && isProduct(object.Pkg()) {
		page.Declaration = ownDeclaration(object)
	}
	return paragraphs(page.Declaration, page.Text, example, methodList(object))
}

// borrowed matches the declaration of a type by another package's.
var borrowed = lazy.Regexp(`^type \w+ (= )?\w+\.\w+(\[.*\])?$`)

func isProduct(pkg *types.Package) bool {
	return pkg.Path() == library.RenoirPath || pkg.Path() == library.DisplayPath
}

// ownDeclaration declares a type without naming the internal package that it comes from.
func ownDeclaration(object types.Object) string {
	declaration := "type " + object.Name()
	fields, isStruct := object.Type().Underlying().(*types.Struct)
	if !isStruct {
		return declaration
	}
	body := ""
	for field := range fields.Fields() {
		if field.Exported() {
			body += "\t" + field.Name() + " " + typeString(field.Type()) + "\n"
		}
	}
	if body == "" {
		return declaration
	}
	return declaration + " struct {\n" + body + "}"
}

// methodList names the methods of a type.
func methodList(object types.Object) string {
	if _, isType := object.(*types.TypeName); !isType || object.Pkg() == nil {
		return ""
	}
	return nameList("Methods", methodNames(object))
}

// methodNames returns the methods of a type that a cell can call.
func methodNames(typeName types.Object) []string {
	return slices.DeleteFunc(selectorNames(typeName.Type()), func(name string) bool {
		member, _, _ := types.LookupFieldOrMethod(typeName.Type(), true, typeName.Pkg(), name)
		_, isMethod := member.(*types.Func)
		return !isMethod || !member.Exported() && qualifier(member.Pkg()) != ""
	})
}

func describePackage(pkg *types.Package) string {
	page, ok := pageOf(pkg.Path(), "")
	if !ok {
		page.Declaration = "package " + pkg.Name() + ` // import "` + pkg.Path() + `"`
	}
	var funcs, typeNames, values, methodLists []string
	isPrivate := func(name string) bool { return !token.IsExported(name) || isInternal(name) }
	for _, name := range slices.DeleteFunc(pkg.Scope().Names(), isPrivate) {
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			funcs = append(funcs, name)
		case *types.TypeName:
			typeNames = append(typeNames, name)
			if isProduct(pkg) {
				methodLists = append(methodLists, nameList("Methods of "+name, methodNames(object)))
			}
		default:
			values = append(values, name)
		}
	}
	return paragraphs(page.Declaration, page.Text, nameList("Functions", funcs), nameList("Types", typeNames),
		nameList("Constants and variables", values), paragraphs(methodLists...))
}

// nameList returns a heading over indented lines of names, or "" if there are none.
func nameList(heading string, names []string) string {
	const width = 71
	if len(names) == 0 {
		return ""
	}
	return heading + ":\n\t" + strings.Join(view.Wrap(strings.Join(names, " "), width), "\n\t")
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
