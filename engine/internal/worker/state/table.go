package state

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// A Table has a value for each key.
type Table struct {
	*Index
	// Values goes by slot.
	Values batch.Column
}

// NewTable returns an empty table whose values are held as V.
func NewTable[V any](key *batch.Type) *Table {
	return &Table{NewIndex(key), batch.NewColumn(batch.TypeOf(reflect.TypeFor[V]()))}
}

// ValuesOf returns the values by slot, valid until the next Insert.
func ValuesOf[V any](t *Table) []V { return batch.Underlying[V](&t.Values) }

// Insert is Index.Insert, and gives each new key a zero value.
func (t *Table) Insert(keys *batch.Column) []int32 {
	slots := t.Index.Insert(keys)
	t.Values.Extend(len(t.Added()))
	return slots
}

// Bytes estimates the memory that the table takes.
func (t *Table) Bytes() int64 { return t.Index.Bytes() + columnBytes(&t.Values) }

// Reset forgets the keys and values.
func (t *Table) Reset() {
	t.Index.Reset()
	t.Values.Clear()
}

// Free is Reset, and gives the memory back.
func (t *Table) Free() {
	t.Index.Free()
	t.Values = batch.NewColumn(t.Values.Type())
}
