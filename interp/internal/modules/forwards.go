package modules

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/renoir-go/renoir/internal/required"
)

// forwards returns a required.Package's Forwards.
func forwards(pkg *types.Package) map[string]string {
	files := map[string]string{}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		generic, mayBeGeneric := object.Type().(interface{ TypeParams() *types.TypeParamList })
		_, isVariable := object.(*types.Var)
		_, isConstant := object.(*types.Const)
		_, isType := object.(*types.TypeName)
		switch {
		case !object.Exported():
		case isConstant:
			files[name] = forwardValue("const", name)
		case mayBeGeneric && !isVariable && generic.TypeParams().Len() > 0:
			files[name] = forwardGeneric(object, generic.TypeParams())
		case isType:
			files[name] = forwardValue("type", name)
		default: // a copy will do, since a closure that sets a package's variable stays in the session
			files[name] = forwardValue("var", name)
		}
	}
	return files
}

const importInner = "import inner " + required.Inner + "\n"

func forwardValue(keyword, name string) string {
	return fmt.Sprintf("%s%s %s = inner.%[3]s\n", importInner, keyword, name)
}

func forwardGeneric(object types.Object, parameters *types.TypeParamList) string {
	imports := []string{importInner}
	spell := func(t types.Type) string {
		return types.TypeString(t, func(pkg *types.Package) string {
			if pkg == object.Pkg() {
				return "inner"
			}
			name := fmt.Sprint("package", len(imports))
			imports = append(imports, fmt.Sprintf("import %s %q\n", name, pkg.Path()))
			return name
		})
	}
	var declared, names string
	for parameter := range parameters.TypeParams() {
		declared += parameter.Obj().Name() + " " + spell(parameter.Constraint()) + ","
		names += parameter.Obj().Name() + ","
	}
	own, inner := object.Name()+"["+declared+"]", "inner."+object.Name()+"["+names+"]"
	signature, isFunc := object.Type().(*types.Signature)
	if !isFunc {
		return strings.Join(imports, "") + "type " + own + " = " + inner
	}
	var taken, passed, results, returns string
	for i := range signature.Params().Len() {
		t, dots := signature.Params().At(i).Type(), ""
		if signature.Variadic() && i == signature.Params().Len()-1 {
			t, dots = t.(*types.Slice).Elem(), "..."
		}
		taken += fmt.Sprintf("argument%d %s%s,", i, dots, spell(t))
		passed += fmt.Sprintf("argument%d%s,", i, dots)
	}
	for result := range signature.Results().Variables() {
		results += spell(result.Type()) + ","
		returns = "return"
	}
	return fmt.Sprintf("%sfunc %s(%s) (%s) { %s %s(%s) }",
		strings.Join(imports, ""), own, taken, results, returns, inner, passed)
}
