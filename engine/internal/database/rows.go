package database

import (
	"database/sql"
	"fmt"
	"io"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files/assign"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// An input is a query as one job runs it.
type input struct {
	Query
	least, greatest int64 // of the column SplitBy
}

// Open implements connector.Input.
func (in *input) Open(replica connector.Replica) (connector.Reader, error) {
	text := in.Text
	if in.SplitBy != "" && replica.Count() > 1 {
		text = "SELECT * FROM " + in.asTable() + " WHERE " + in.share(replica.Index(), replica.Count())
	} else if replica.Index() > 0 {
		return &reader{result: new(result)}, nil
	}
	rows, err := in.run(replica.Context(), text)
	if err != nil {
		return nil, err
	}
	r := &reader{result: rows, query: in.Query}
	if err := r.bind(); err != nil {
		rows.Close()
		return nil, err
	}
	return r, nil
}

// share returns the condition for one replica's rows. The outer shares are open, and the first has the NULLs,
// so no row is left out.
func (in *input) share(index, count int) string {
	bound := func(i int) int64 {
		high, low := bits.Mul64(uint64(in.greatest-in.least), uint64(i))
		offset, _ := bits.Div64(high, low, uint64(count))
		return in.least + int64(offset)
	}
	switch index {
	case 0:
		return fmt.Sprintf("%s <= %d OR %[1]s IS NULL", in.SplitBy, bound(1))
	case count - 1:
		return fmt.Sprintf("%s > %d", in.SplitBy, bound(index))
	}
	return fmt.Sprintf("%s > %d AND %[1]s <= %[3]d", in.SplitBy, bound(index), bound(index+1))
}

type reader struct {
	*result
	query    Query
	values   []any
	pointers []any // to the values
	stores   []func(row unsafe.Pointer) error
}

func (r *reader) bind() error {
	columns, err := r.ColumnTypes()
	if err != nil {
		return r.query.hide(err)
	}
	names := make([]string, len(columns))
	r.values = make([]any, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
		r.pointers = append(r.pointers, &r.values[i])
	}
	row := r.query.RowType
	assigner := &assign.Assigner{Tag: "sql", TimeLayout: r.query.TimeLayout}
	if row.Kind() == reflect.Map && !isScanner(row) {
		return r.bindMap(assigner, columns)
	}
	if !rowtype.IsStruct(row) || isScanner(row) {
		if len(names) != 1 {
			return fmt.Errorf("the query has %s, so its rows need a struct, not %s",
				english.PlainPlural(len(names), "column"), gotype.Name(row))
		}
		r.bindField(assigner, rowtype.Field{Type: row}, 0, columns[0])
		return nil
	}
	for _, field := range rowtype.Fields(row, "sql") {
		column, err := assign.Column("the query", row, field, "sql", names)
		if err != nil {
			return err
		}
		r.bindField(assigner, field, column, columns[column])
	}
	return nil
}

func isScanner(t reflect.Type) bool { return scalar.Has[sql.Scanner](rowtype.Target(t)) }

func (r *reader) bindField(assigner *assign.Assigner, field rowtype.Field, index int, column *sql.ColumnType) {
	store := assigner.For(field.Type)
	if isScanner(field.Type) {
		store = scan(field.Type)
	}
	convert := converterFor(column, field.Type)
	r.stores = append(r.stores, func(row unsafe.Pointer) error {
		if err := store(field.Make(row), convert(r.values[index])); err != nil {
			return fmt.Errorf("column %s: %w%s", column.Name(), err, adviceFor(column))
		}
		return nil
	})
}

// bindMap gives each row an entry for each column.
func (r *reader) bindMap(assigner *assign.Assigner, columns []*sql.ColumnType) error {
	row := r.query.RowType
	store, converters := assigner.For(row), map[string]func(any) any{}
	for _, column := range columns {
		if converters[column.Name()] != nil {
			return fmt.Errorf("the query has several columns named %q; rename one, with AS", column.Name())
		}
		converters[column.Name()] = converterFor(column, row.Elem())
	}
	entries := map[string]any{}
	r.stores = append(r.stores, func(row unsafe.Pointer) error {
		for i, column := range columns {
			entries[column.Name()] = converters[column.Name()](r.values[i])
		}
		return store(row, entries)
	})
	return nil
}

// scan is for a type that reads itself, such as sql.NullString, or for a pointer to one.
func scan(t reflect.Type) assign.Func {
	return func(dst unsafe.Pointer, v any) error {
		target := reflect.NewAt(t, dst)
		if t.Kind() == reflect.Pointer {
			if v == nil {
				return nil
			}
			target.Elem().Set(reflect.New(t.Elem()))
			target = target.Elem()
		}
		return target.Interface().(sql.Scanner).Scan(v)
	}
}

// Read implements connector.Reader.
func (r *reader) Read(rows any) (int, error) {
	if r.Rows == nil {
		return 0, io.EOF
	}
	slice := reflect.ValueOf(rows)
	for i := range slice.Len() {
		if !r.Next() {
			if err := r.Err(); err != nil {
				return i, r.query.hide(fmt.Errorf("the query's result broke off: %w", err))
			}
			return i, io.EOF
		}
		if err := r.Scan(r.pointers...); err != nil {
			return i, r.query.hide(err)
		}
		for _, store := range r.stores {
			if err := store(slice.Index(i).Addr().UnsafePointer()); err != nil {
				return i, err
			}
		}
	}
	return slice.Len(), nil
}
