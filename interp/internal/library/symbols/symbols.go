// Package symbols spells the members of packages for package library's tables.
package symbols

import (
	"fmt"
	"go/constant"
	"go/types"
)

// IsGeneric reports whether a package's member has no compiled form: it has type parameters, or is a constraint.
func IsGeneric(object types.Object) bool {
	if t, ok := object.Type().(*types.Signature); ok {
		return t.TypeParams().Len() > 0
	}
	if _, isType := object.(*types.TypeName); !isType {
		return false
	}
	t, ok := object.Type().(interface{ TypeParams() *types.TypeParamList })
	constraint, isInterface := object.Type().Underlying().(*types.Interface)
	return ok && t.TypeParams().Len() > 0 || isInterface && !constraint.IsMethodSet()
}

// Describe returns the name of a member's kind, and an expression for its value, given one for itself.
func Describe(object types.Object, qualified string) (kind, value string) {
	if IsGeneric(object) {
		return "generic", "nil"
	}
	switch object := object.(type) {
	case *types.Func:
		return "function", qualified
	case *types.Var:
		return "variable", "&" + qualified
	case *types.Const:
		return describeConstant(object, qualified)
	}
	return "typeName", "(*" + qualified + ")(nil)"
}

// describeConstant names the constant where it can, so that its value is that of the system built for.
func describeConstant(c *types.Const, qualified string) (kind, value string) {
	basic, ok := c.Type().(*types.Basic)
	if !ok || basic.Info()&types.IsUntyped == 0 {
		return "typedConstant", qualified
	}
	if basic.Kind() == types.UntypedFloat {
		return "untypedFloat", fmt.Sprintf("%q", c.Val().ExactString())
	}
	if basic.Kind() == types.UntypedInt {
		_, fitsSigned := constant.Int64Val(c.Val())
		_, fitsUnsigned := constant.Uint64Val(c.Val())
		switch {
		case fitsSigned:
		case fitsUnsigned:
			return "untypedConstant", "uint64(" + qualified + ")"
		default:
			return "untypedFloat", fmt.Sprintf("%q", c.Val().ExactString())
		}
	}
	return "untypedConstant", qualified
}
