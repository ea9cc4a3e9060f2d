package lower

import (
	"go/types"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

func (b *Batch) method(m *types.Func) realtype.Method {
	return realtype.Method{Name: m.Name(), PkgPath: ownerPath(m), Type: b.funcType(nil, m.Signature())}
}

// linkMethods gives real the methods of t.
func (b *Batch) linkMethods(t types.Type, real reflect.Type) {
	if real.Kind() == reflect.Interface || real.Kind() == reflect.Pointer {
		return
	}
	ofValue, ofPointer := b.methodSet(t), b.methodSet(types.NewPointer(t))
	b.installs = append(b.installs, func() error { return realtype.SetMethods(real, ofValue, ofPointer) })
}

func (b *Batch) methodSet(t types.Type) []realtype.Method {
	var methods []realtype.Method
	for selection := range types.NewMethodSet(t).Methods() {
		method := b.method(selection.Obj().(*types.Func))
		if strings.Contains(method.Name, catalog.Mark) { // replaced since
			continue
		}
		method.Func = b.funcValue(b.ssa().MethodValue(selection), catalog.Position{})
		methods = append(methods, method)
	}
	return methods
}

// RenewMethods brings the methods of t, which an earlier batch built, up to date.
func (b *Batch) RenewMethods(t types.Type) {
	real := b.RealType(t)
	b.linkMethods(t, real)
	b.installs = append(b.installs, func() error {
		realtype.Renew(real)
		return nil
	})
}
