package files

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Constant is a value that all rows of a file share.
type Constant struct {
	Name    string
	Text    string
	Missing bool
}

// partitionFor returns what the file's folders say of a field. The innermost folder counts.
func (f *File) partitionFor(field rowtype.Field) (Constant, bool) {
	var names []string
	for _, c := range f.Partition {
		names = append(names, c.Name)
	}
	found := field.Match(names)
	if len(found) == 0 {
		return Constant{}, false
	}
	c := f.Partition[found[len(found)-1]]
	c.Name = field.Name
	return c, true
}

// Spares reports whether a field needs no column in the file, whatever other files have.
func (f *File) Spares(field rowtype.Field) bool {
	_, inFolder := f.partitionFor(field)
	return inFolder || field.IsPath() || field.Shadowed
}

// HasConstant reports whether the file's path fills a field.
func (f *File) HasConstant(field rowtype.Field) bool {
	return slices.ContainsFunc(f.Constants, func(c Constant) bool { return c.Name == field.Name })
}

// A setFunc stores a constant in a row.
type setFunc func(row reflect.Value)

func (in *Input) setters(f *File, row reflect.Type) (setters []setFunc, err error) {
	for _, c := range f.Constants {
		var set setFunc
		if row.Kind() == reflect.Map {
			set, err = in.entrySetter(c, row)
		} else {
			fields := in.Format.Fields(row)
			named := slices.IndexFunc(fields, func(field rowtype.Field) bool { return field.Name == c.Name })
			set, err = in.fieldSetter(c, fields[named])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the path gives %s the value %s, which %w", f.Name, c.Name, Quote(c.Text), err)
		}
		setters = append(setters, set)
	}
	return setters, nil
}

func (in *Input) entrySetter(c Constant, row reflect.Type) (setFunc, error) {
	key := reflect.ValueOf(c.Name).Convert(row.Key())
	value, err := in.parse(c, row.Elem())
	return func(entries reflect.Value) {
		if !entries.IsNil() && !entries.MapIndex(key).IsValid() {
			entries.SetMapIndex(key, unshared(value))
		}
	}, err
}

func (in *Input) fieldSetter(c Constant, field rowtype.Field) (setFunc, error) {
	value, err := in.parse(c, field.Type)
	return func(row reflect.Value) {
		reflect.NewAt(field.Type, field.Make(row.Addr().UnsafePointer())).Elem().Set(unshared(value))
	}, err
}

// unshared copies what a pointer points to, so that a change to one row leaves the others alone.
func unshared(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return v
	}
	target := reflect.New(v.Type().Elem())
	target.Elem().Set(v.Elem())
	return target
}

func (in *Input) parse(c Constant, t reflect.Type) (reflect.Value, error) {
	target := rowtype.Target(t)
	notation := scalar.Notation{Mark: scalar.Point, Order: scalar.OrderOfLayout(in.TimeLayout), Layout: in.TimeLayout}
	parser, value := scalar.NewParser(target, notation, new(scalar.Arena)), reflect.New(target)
	var err error
	switch isAny := t == reflect.TypeFor[any](); {
	case c.Missing && (target != t || isAny || parser.Kind == scalar.String):
		return reflect.Zero(t), nil
	case c.Missing:
		err = fmt.Errorf("is a missing value; make the field a pointer, *%s, to get nil", gotype.Name(t))
	case isAny:
		return reflect.ValueOf(numberOrText(c.Text)), nil
	case parser.Kind == scalar.None:
		err = fmt.Errorf("cannot be read as %s", gotype.Name(t))
	default:
		err = parser.Parse(value.UnsafePointer(), []byte(c.Text))
	}
	if target != t {
		return value, err
	}
	return value.Elem(), err
}

// numberOrText returns a float64, as JSON has its numbers, if that keeps the text's spelling.
func numberOrText(text string) any {
	x, err := strconv.ParseFloat(text, 64)
	if err == nil && x-x == 0 && string(scalar.AppendFloat(nil, x, 64)) == text {
		return x
	}
	return text
}
