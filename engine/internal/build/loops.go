package build

import "reflect"

// LoopOf names the type in package inline with which an operator calls its first closure. That takes the
// operator's type arguments. It returns "" if there is none, or if the closure takes wider types.
func LoopOf(operator string, typeArgs []reflect.Type, closure reflect.Type) string {
	var loop string
	var in, out []reflect.Type
	switch t := typeArgs; operator {
	case "Map", "KeyBy", "ExtremeByKey":
		loop, in, out = "Map", t[:1], t[1:]
	case "Filter":
		loop, in, out = "Filter", t, []reflect.Type{reflect.TypeFor[bool]()}
	case "MapKeyed", "Join", "IntervalJoin", "Zip":
		loop, in, out = "MapPairs", t[:2], t[2:]
	case "FlatMap":
		loop, in, out = "FlatMap", t[:1], []reflect.Type{reflect.SliceOf(t[1])}
	case "FlatMapEmit":
		loop, in = "FlatMapEmit", []reflect.Type{t[0], reflect.FuncOf(t[1:], nil, false)}
	case "Fold":
		loop, in = "Fold", []reflect.Type{reflect.PointerTo(t[0]), t[1]}
	case "FoldByKey":
		loop, in = "FoldSlots", []reflect.Type{reflect.PointerTo(t[0]), t[1]}
	case "CombineByKey":
		loop, in = "CombineSlots", []reflect.Type{reflect.PointerTo(t[0]), t[0]}
	case "Reduce":
		loop, in, out = "Reduce", []reflect.Type{t[0], t[0]}, t
	case "ReduceByKey":
		loop, in, out = "ReduceSlots", []reflect.Type{t[0], t[0]}, t
	}
	if loop == "" || !closure.ConvertibleTo(reflect.FuncOf(in, out, false)) {
		return ""
	}
	return loop
}
