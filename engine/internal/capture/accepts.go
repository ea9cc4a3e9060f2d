package capture

import (
	"reflect"
	"time"

	"github.com/renoir-go/renoir/internal/common/condition"
	"github.com/renoir-go/renoir/internal/linkage"
)

// accepts returns a root's condition with the present values of the variables that it names.
func (g *graph) accepts(r root) condition.Condition {
	return r.behaviour.Accepts.WithValues(func(value any) any {
		slot, isVariable := value.(linkage.Slot)
		if !isVariable {
			return value
		}
		variables := r.captured
		if slot.Factory == linkage.Global {
			variables = g.globals
		}
		switch v := variables[slot.Index].Address.Elem(); {
		case v.CanInt():
			return v.Int()
		case v.CanFloat():
			return v.Float()
		case v.Kind() == reflect.String:
			return v.String()
		case v.Type() == reflect.TypeFor[time.Time]():
			return v.Interface()
		}
		return nil
	})
}
