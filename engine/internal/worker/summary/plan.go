// Package summary runs Summarize, with no code of its own for the users' types.
//
// Each replica keeps a partial result for each key, and hands those on when its share of memory is
// full and when its input ends. After an exchange by key they are sorted, on disk if need be, and each key's
// are merged in the order in which they were made. The keys thus come out in order, and only one is open at a time.
package summary

import (
	"reflect"
	"strconv"
)

// A Plan says what to summarize. It is plain data.
type Plan struct {
	Keys    []Key
	Parts   []Part
	Outputs []Output
}

// Reads lists the fields of an element that the paths start with. It is nil if the element itself is a value.
func (p Plan) Reads() []int {
	var paths []Path
	for _, key := range p.Keys {
		paths = append(paths, key.Path)
	}
	for _, part := range p.Parts {
		if part.Kind != Rows {
			paths = append(paths, part.Path)
		}
	}
	fields := []int{}
	for _, path := range paths {
		if len(path) == 0 || path[0].Getter != "" {
			return nil
		}
		if !path[0].Call {
			fields = append(fields, path[0].Index)
		}
	}
	return fields
}

// A Path leads from an element to a value, and follows every pointer on the way and at its end.
type Path []Step

// A Step takes the field with an index, or calls the operator's closure with that index, or calls a getter.
type Step struct {
	Index  int
	Call   bool
	Getter string
}

// A Key is a part of the elements' key.
type Key struct {
	Path Path
	// Nullable says that there is a pointer on the path.
	Nullable bool
	// At most one of these is set, to round down to: for floats, or for integers and times.
	FloatStep float64
	WholeStep int64
}

// A Part is one field of a partial result. Several outputs may use it.
type Part struct {
	Kind Kind
	Path Path
}

// Kind says what a part gathers.
type Kind uint8

// The kinds.
const (
	Rows Kind = iota // the number of elements
	Present
	IntegerSum
	FloatSum
	Spread
	Least
	Greatest
	Earliest
	Latest
	Numbers // all of them, in a list
	Values  // the distinct ones, in a list
)

// An Output is a field of the result.
type Output struct {
	// Field is an index as reflect.Value.FieldByIndex takes it.
	Field    []int
	Function Function
	// From is the index of a key, or else of a part.
	From     int
	Fraction float64 // of a Quantile
}

// Function says how an output follows from its key or part.
type Function uint8

// The functions.
const (
	Copy Function = iota // of a key
	Count
	Distinct
	Sum
	Checksum // a sum that wraps around
	Mean
	Deviation
	Pick // the value that a part has chosen
	Quantile
)

// The types of keys and partial results have no names, so that any job's program can spell them.

// StructOf returns a struct with fields of these types.
func StructOf(types ...reflect.Type) reflect.Type {
	fields := make([]reflect.StructField, len(types))
	for i, t := range types {
		fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: t}
	}
	return reflect.StructOf(fields)
}

// Optional returns the type that holds a t after a bool that says whether it is there.
func Optional(t reflect.Type) reflect.Type { return StructOf(reflect.TypeFor[bool](), t) }

// KeyType returns the type of a whole key, given those of its parts. One alone is quicker to look up without a struct.
func KeyType(parts []reflect.Type) reflect.Type {
	if len(parts) == 1 {
		return parts[0]
	}
	return StructOf(parts...)
}

// PartialType returns the type of a partial result, given those of its parts.
// Where a little padding keeps each within one cache line, it gets that.
func PartialType(parts []reflect.Type) reflect.Type {
	const line = 64
	t := StructOf(parts...)
	if size := int(t.Size()); 3*line/4 <= size && size < line {
		return StructOf(append(parts, reflect.ArrayOf(line-size, reflect.TypeFor[byte]()))...)
	}
	return t
}

// keyPart returns the type and the offset of one of a key's n parts.
func keyPart(whole reflect.Type, i, n int) (reflect.Type, uintptr) {
	if n == 1 {
		return whole, 0
	}
	return whole.Field(i).Type, whole.Field(i).Offset
}

// Type returns that of a part which gathers values of type t. Its zero value stands for none.
func (k Kind) Type(t reflect.Type) reflect.Type {
	switch k {
	case Rows, Present:
		return reflect.TypeFor[int64]()
	case IntegerSum:
		return reflect.TypeFor[[3]uint64]()
	case FloatSum, Spread:
		return reflect.TypeFor[[3]float64]()
	case Numbers:
		return reflect.TypeFor[[]float64]()
	case Values:
		return reflect.SliceOf(t)
	}
	return Optional(t)
}

func (k Kind) isList() bool { return k == Numbers || k == Values }
