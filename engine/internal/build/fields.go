package build

import (
	"fmt"
	"go/ast"
	"go/token"
	"reflect"
	"slices"
)

// The compiler copies a large struct for each call, even one that it inlines, and that can cost more than the rest.
// So if a closure uses only fields of its element, its loop gets a variant that copies just those:
//
//	func(s Sale) int { return s.Units }
//	func(_ Sale) int { units := loop.In[*loop.At].Units; return units }
//
// Each field is still a variable of the call's own, so the closure may change it or take its address.

// inRegisters is the size up to which the compiler takes a struct apart by itself.
const inRegisters = 32

// readingFields returns the text of that variant for a factory's value, if there is one.
func (s source) readingFields(value ast.Expr, loop Loop, others []edit) (literal string, ok bool) {
	signature, body := codeOf(value)
	if body == nil || !s.canVary(body) {
		return "", false
	}
	var edits []edit
	for index, param := range paramNames(signature) {
		if elements, found := loop.Arguments[index]; found {
			edits = append(edits, s.fieldCopies(param, loop.Closure.In(index), body, elements)...)
		}
	}
	if len(edits) == 0 {
		return "", false
	}
	start := signature.Params.Pos()
	text := s.edited(start, body.Rbrace, slices.Concat(edits, others))
	return "func" + s.lineDirective(start) + string(text) + "}", true
}

// lineDirective gives the text after it the line number of a position.
func (s source) lineDirective(at token.Pos) string {
	return fmt.Sprintf("/*line :%d:1*/", s.lines.PositionFor(at, false).Line)
}

// codeOf takes a literal, or the name of a function. For anything else it returns nil.
func codeOf(value ast.Expr) (*ast.FuncType, *ast.BlockStmt) {
	switch value := ast.Unparen(value).(type) {
	case *ast.FuncLit:
		return value.Type, value.Body
	case *ast.Ident:
		if value.Obj == nil {
			break
		}
		if fn, ok := value.Obj.Decl.(*ast.FuncDecl); ok {
			return fn.Type, fn.Body
		}
	}
	return nil, nil
}

// canVary rules out code that would tell a variant from its original.
func (s source) canVary(body *ast.BlockStmt) bool {
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.TypeSpec: // a copy would declare another type
			return false
		case *ast.SelectorExpr:
			if namesPackage(s.File, node.X, "unsafe") { // it may go by where fields lie
				return false
			}
		}
	}
	return true
}

func paramNames(signature *ast.FuncType) (names []*ast.Ident) {
	for _, group := range signature.Params.List {
		names = append(names, group.Names...)
	}
	return names
}

// fieldCopies returns the edits that replace a parameter by its fields, or none if the body needs all of it.
func (s source) fieldCopies(param *ast.Ident, t reflect.Type, body *ast.BlockStmt, elements string) []edit {
	if t.Kind() != reflect.Struct || t.Size() <= inRegisters || param.Obj == nil {
		return nil
	}
	isParam := func(node ast.Node) bool {
		name, ok := node.(*ast.Ident)
		return ok && name.Obj == param.Obj
	}
	element := fmt.Sprintf("%[1]s_loop.%s[*%[1]s_loop.At]", inlineName, elements)
	edits := []edit{{param.Pos(), param.End(), "_"}}
	declared, needsAll := map[string]bool{}, false
	ast.Inspect(body, func(node ast.Node) bool {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok || !isParam(selector.X) || !hasField(t, selector.Sel.Name) {
			needsAll = needsAll || isParam(node)
			return true
		}
		field := selector.Sel.Name
		variable := inlineName + "_" + elements + "_" + field
		if !declared[field] {
			declared[field] = true
			edits = append(edits, insertion(body.Lbrace+1, variable+" := "+element+"."+field+"; _ = "+variable+"; "))
		}
		edits = append(edits, edit{selector.Pos(), selector.End(), variable + s.lineDirective(selector.End())})
		return false
	})
	if needsAll {
		return nil
	}
	return edits
}

// hasField reports whether a name, in a cell, selects one of the struct's own fields and not a method or a promoted one.
func hasField(t reflect.Type, name string) bool {
	field, ok := t.FieldByName(name)
	return ok && len(field.Index) == 1 && (field.IsExported() || field.PkgPath == "main")
}
