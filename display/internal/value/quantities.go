package value

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/engine/sketch"
)

// A Group is the numeric parts of one of a state's fields.
type Group struct {
	Name   string
	Fields []Field
}

// Quantities lists the numeric fields of a state, by the top-level field that
// they are part of. A list or a map counts element by element if it is short.
// Bulky are the top-level fields that hold other numbers too.
func Quantities(state reflect.Value) (groups []Group, bulky []Field) {
	root := Field{Name: "State", Type: state.Type()}
	tops := []Field{root}
	if t := Pointee(root.Type); t.Kind() == reflect.Struct {
		root.Name, tops = "", nil
		for _, member := range visibleFields(t, true) {
			if member.Anonymous && IsRecord(member.Type) && promotesAll(t, member) {
				embedded := root.child("", member.Type, sketch.Step{Index: member.Index[0]})
				tops = append(tops, spread(embedded, true, nil)...)
			} else {
				tops = append(tops, root.child(member.Name, member.Type, sketch.Step{Index: member.Index[0]}))
			}
		}
	}
	for _, top := range tops {
		leaves, complete := quantities(top, Row{Value: state}, 0)
		if len(leaves) > 0 {
			groups = append(groups, Group{top.Name, leaves})
		}
		if !complete {
			bulky = append(bulky, top)
		}
	}
	return groups, bulky
}

// deepest is how far inside a state's field numbers are looked for.
const deepest = 4

func quantities(f Field, row Row, depth int) (leaves []Field, complete bool) {
	const longestList, mostLeaves = 16, 32
	if IsQuantity(f.Type) {
		return []Field{f}, true
	}
	v := Indirect(f.In(row))
	if !v.IsValid() || depth == deepest || v.Type() != Pointee(f.Type) {
		return nil, true
	}
	var parts []Field
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, member := range visibleFields(v.Type(), true) {
			parts = append(parts, f.child(member.Name, member.Type, sketch.Step{Index: member.Index[0]}))
		}
	case (kind == reflect.Slice || kind == reflect.Array) && v.Len() <= longestList:
		for i := range v.Len() {
			parts = append(parts, f.child("["+strconv.Itoa(i)+"]", v.Type().Elem(), sketch.Step{Index: i}))
		}
	case kind == reflect.Map && v.Len() <= longestList:
		for _, entry := range FirstEntries(v, longestList) {
			step := sketch.Step{Key: entry.Key.Interface()}
			parts = append(parts, f.child("["+Cell.String(entry.Key)+"]", v.Type().Elem(), step))
		}
	default:
		return nil, !holds(v.Type(), IsQuantity, depth)
	}
	complete = true
	for _, part := range parts {
		more, whole := quantities(part, row, depth+1)
		leaves, complete = append(leaves, more...), complete && whole
		if len(leaves) > mostLeaves {
			return nil, false
		}
	}
	return leaves, complete
}

// holds reports whether values of t have parts of a wanted type.
func holds(t reflect.Type, wanted func(reflect.Type) bool, depth int) bool {
	t = Pointee(t)
	switch {
	case wanted(t):
		return true
	case depth == deepest:
		return false
	case t.Kind() == reflect.Struct:
		return slices.ContainsFunc(visibleFields(t, true), func(f reflect.StructField) bool {
			return holds(f.Type, wanted, depth+1)
		})
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map:
		return holds(t.Elem(), wanted, depth+1)
	}
	return false
}

// HoldsFloats reports whether values of t have parts that could be NaN or infinite.
func HoldsFloats(t reflect.Type) bool {
	return holds(t, func(t reflect.Type) bool { return reflect.Zero(t).CanFloat() }, 0)
}

// AllFinite reports whether no float in v is NaN or infinite.
func AllFinite(v reflect.Value) bool { return allFinite(v, 0) }

func allFinite(v reflect.Value, depth int) bool {
	v = Indirect(v)
	switch {
	case v.CanFloat():
		return sketch.Finite(v.Float())
	case depth == deepest:
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanInterface() && !allFinite(v.Field(i), depth+1) {
				return false
			}
		}
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array || v.Kind() == reflect.Map:
		if floats, ok := reflect.TypeAssert[[]float64](v); ok {
			return !slices.ContainsFunc(floats, func(x float64) bool { return !sketch.Finite(x) })
		}
		for _, element := range v.Seq2() {
			if !allFinite(element, depth+1) {
				return false
			}
		}
	}
	return true
}
