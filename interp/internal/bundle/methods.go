package bundle

import (
	"reflect"

	"github.com/renoir-go/renoir/interp/internal/realtype"
)

func (*code) Methods(t reflect.Type) map[string]reflect.Value { return realtype.FuncsOf(t) }
