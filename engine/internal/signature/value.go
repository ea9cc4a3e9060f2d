package signature

import (
	"math/big"
	"reflect"
)

// Convert returns v as a t. It does so if v can be assigned to one, or if both are
// numbers and nothing is lost, or if v is the kind of value that a constant for a t becomes.
func Convert(v any, t reflect.Type) (converted reflect.Value, ok bool) {
	converted = reflect.New(t).Elem()
	value := reflect.ValueOf(v)
	switch {
	case v == nil:
		kind := t.Kind()
		return converted, kind == reflect.Pointer || kind == reflect.Slice ||
			kind == reflect.Map || kind == reflect.Interface
	case value.Type().AssignableTo(t):
		converted.Set(value)
	case isReal(value) && isReal(converted):
		converted.Set(value.Convert(t))
		return converted, sameNumber(value, converted)
	case isReal(value) && converted.CanComplex():
		converted.SetComplex(complex(value.Convert(reflect.TypeFor[float64]()).Float(), 0))
		return converted, sameNumber(value, reflect.ValueOf(real(converted.Complex())))
	case value.Kind() == t.Kind() && value.Type().PkgPath() == "" && value.CanConvert(t):
		converted.Set(value.Convert(t))
	default:
		return converted, false
	}
	return converted, true
}

// IsNumber reports whether values of type t can be added.
func IsNumber(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return isReal(zero) || zero.CanComplex()
}

func isReal(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }

func sameNumber(a, b reflect.Value) bool {
	x, y := exact(a), exact(b)
	if x == nil || y == nil {
		return x == y
	}
	return x.Cmp(y) == 0
}

// exact returns nil for NaN.
func exact(v reflect.Value) *big.Float {
	switch {
	case v.CanInt():
		return new(big.Float).SetInt64(v.Int())
	case v.CanUint():
		return new(big.Float).SetUint64(v.Uint())
	case v.Equal(v):
		return big.NewFloat(v.Float())
	}
	return nil
}
