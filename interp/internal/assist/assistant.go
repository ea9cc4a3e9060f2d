// Package assist helps with a cell that is still being typed: it says whether
// the cell is finished, completes the word at the cursor, and finds
// documentation. Both front ends use it. Every offset is in bytes.
package assist

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/renoir-go/renoir/internal/lex"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// An Assistant knows a session's names.
type Assistant struct {
	Catalog  *catalog.Catalog
	Commands []Command
	// Preview describes the value of a variable on one line.
	Preview func(*catalog.Entity) string
	// Importable, if set, returns the folders of the packages in the session's modules, by import path.
	Importable func() map[string]string
}

// A Command is a % command.
type Command struct {
	Name      string // with its %
	Arguments string // as in its usage: "FILE", "NAME", "auto|interpret|native"
	Summary   string
	Manual    string // what %doc adds, if anything
}

// A site is an identifier of a checked cell.
type site struct {
	*check.Draft
	catalog *catalog.Catalog
	ident   *ast.Ident
	parents []ast.Node // innermost last
}

// locate checks a cell that may break off anywhere, and yields the identifier
// at start..end in it. In case what follows is too broken for that to be of
// use, it goes on to do the same for the cell cut after the identifier.
func (a *Assistant) locate(text string, start, end int) iter.Seq[*site] {
	return func(yield func(*site) bool) {
		for _, whole := range slices.Compact([]string{closed(text), closed(text[:end])}) {
			s := &site{Draft: check.Partial(a.Catalog, whole), catalog: a.Catalog}
			s.find(s.Pos(start))
			if s.ident != nil && !yield(s) {
				return
			}
		}
	}
}

func (s *site) find(pos token.Pos) {
	for _, file := range s.Files {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			if ident, ok := n.(*ast.Ident); ok && ident.Pos() == pos {
				s.ident, s.parents = ident, slices.Clone(stack)
			}
			return s.ident == nil
		})
	}
}

// closed returns text with whatever is open at its end closed. It blanks commands,
// and also go and defer, whose operand the parser drops until it is a call.
func closed(text string) string {
	tokens := lex.Cell(text)
	code := []byte(text)
	for _, l := range tokens {
		if l.Command || l.Kind == token.GO || l.Kind == token.DEFER {
			copy(code[l.Start:], strings.Repeat(" ", l.End-l.Start))
		}
	}
	open, _ := lex.OpenBrackets(tokens)
	end := len(tokens)
	for _, i := range slices.Backward(append([]int{-1}, open...)) {
		if lacksBody(tokens[i+1 : end]) {
			code = append(code, " {}"...)
		}
		if i >= 0 {
			code, end = append(code, lex.CloserOf[tokens[i].Kind].String()...), i
		}
	}
	return string(code)
}

// lacksBody reports whether tokens end within the header of an if, for or switch.
func lacksBody(tokens []lex.Token) bool {
	depth := 0
	for i, l := range slices.Backward(tokens) {
		switch _, opens := lex.CloserOf[l.Kind]; {
		case lex.IsCloser(l.Kind):
			depth++
		case opens:
			depth--
		case depth > 0:
		case l.Kind == token.IF, l.Kind == token.FOR, l.Kind == token.SWITCH:
			return true
		case l.Kind == token.SEMICOLON && l.Start == l.End && i < len(tokens)-1:
			return false
		}
	}
	return false
}

// parent returns the node that many levels above the identifier, or nil.
func (s *site) parent(levels int) ast.Node {
	if levels > len(s.parents) {
		return nil
	}
	return s.parents[len(s.parents)-levels]
}

// operand returns x if the identifier is the f of x.f.
func (s *site) operand() ast.Expr {
	if selector, ok := s.parent(1).(*ast.SelectorExpr); ok && selector.Sel == s.ident {
		return selector.X
	}
	return nil
}

// packageOf returns the package that x names, imported or not, or nil.
func (s *site) packageOf(x ast.Expr, members ...string) *types.Package {
	ident, ok := x.(*ast.Ident)
	if !ok {
		return nil
	}
	switch object := s.Info.ObjectOf(ident).(type) {
	case *types.PkgName:
		return object.Imported()
	case nil:
		path := s.catalog.Imported(ident.Name)
		if path == "" {
			path = library.Resolve(ident.Name, members)
		}
		pkg, _ := library.Importer().Import(path)
		return pkg
	}
	return nil
}

// typeOf returns the type of x, or nil if the checker could not tell.
func (s *site) typeOf(x ast.Expr) types.Type {
	if t := s.Info.TypeOf(x); t != nil && t != types.Typ[types.Invalid] {
		return t
	}
	// One faulty or missing argument need not hide what a call returns.
	switch x := ast.Unparen(x).(type) {
	case *ast.CallExpr:
		if f, ok := s.typeOf(x.Fun).(*types.Signature); ok && f.Results().Len() == 1 {
			return f.Results().At(0).Type()
		}
	case *ast.SelectorExpr:
		if object, _ := s.selected(x.X, x.Sel.Name); object != nil {
			return object.Type()
		}
	}
	return nil
}

// selected returns what x.name means, and the type of x unless that is a package.
func (s *site) selected(x ast.Expr, name string) (types.Object, types.Type) {
	if pkg := s.packageOf(x, name); pkg != nil {
		return pkg.Scope().Lookup(name), nil
	}
	owner := s.typeOf(x)
	if owner == nil {
		return nil, nil
	}
	object, _, _ := types.LookupFieldOrMethod(owner, true, s.Pkg, name)
	return object, owner
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordAround returns the bounds of the identifier that touches offset; they are equal if none does.
func wordAround(text string, offset int) (start, end int) {
	start = len(strings.TrimRightFunc(text[:offset], isWordRune))
	end = len(text) - len(strings.TrimLeftFunc(text[offset:], isWordRune))
	return start, end
}

// clamp moves a cursor into text, and to the start of a character.
func clamp(text string, cursor int) int {
	cursor = max(0, min(cursor, len(text)))
	for cursor > 0 && cursor < len(text) && !utf8.RuneStart(text[cursor]) {
		cursor--
	}
	return cursor
}

// typeString spells a type as a cell would.
func typeString(t types.Type) string { return plain(types.TypeString(t, qualifier)) }

func qualifier(pkg *types.Package) string {
	if pkg.Name() == "main" {
		return ""
	}
	return pkg.Name()
}

func plain(text string) string { return strings.ReplaceAll(catalog.Plain(text), "interface{}", "any") }
