package renoir

import (
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/lazy"
)

// WriteCSV is [Stream.WriteCSV] for the columns that the keyed stream is shown with: Key, and then Value or
// the values' fields. The rows are in the order of their keys, and so go into one file.
// Those of a live stream need [Append], and are written as they come.
//
//	words.GroupByCount(strings.ToLower).WriteCSV("counts.csv")
func (k *Keyed) WriteCSV(path string, options ...Option) {
	k.call("WriteCSV").rows(options).WriteCSV(path, options...)
}

// WriteJSONLines is [Stream.WriteJSONLines] for the rows that [Keyed.WriteCSV] writes.
//
//	words.GroupByCount(strings.ToLower).WriteJSONLines("counts.jsonl")
func (k *Keyed) WriteJSONLines(path string, options ...Option) {
	k.call("WriteJSONLines").rows(options).WriteJSONLines(path, options...)
}

// WriteParquet is [Stream.WriteParquet] for the rows that [Keyed.WriteCSV] writes.
//
//	words.GroupByCount(strings.ToLower).WriteParquet("counts.parquet")
func (k *Keyed) WriteParquet(path string, options ...Option) {
	k.call("WriteParquet").rows(options).WriteParquet(path, options...)
}

// WriteAvro is [Stream.WriteAvro] for the rows that [Keyed.WriteCSV] writes.
//
//	words.GroupByCount(strings.ToLower).WriteAvro("counts.avro")
func (k *Keyed) WriteAvro(path string, options ...Option) {
	k.call("WriteAvro").rows(options).WriteAvro(path, options...)
}

// rows returns a struct for each of the receiver's keys and values, in the order of the keys unless the stream is live.
func (c *call) rows(options []Option) *Stream {
	if c.in.Endless && !Append.isIn(options) {
		c.refuse("sorts a keyed stream by its keys, so it could write nothing of one that may never end; " +
			"Unkey it first, or pass renoir.Append")
	}
	var fields []reflect.StructField
	if c.in.Key.Size() > 0 {
		fields = append(fields, reflect.StructField{Name: "Key", Type: c.in.Key})
	}
	parts := partsOf(c.in.Value, nil)
	if len(parts) == 0 || namesCollide(parts) {
		parts = []reflect.StructField{{Name: "Value", Type: c.in.Value}}
	}
	paths := make([][]int, len(parts))
	for i, part := range parts {
		paths[i] = part.Index
	}
	keyed := c.in
	if !keyed.Endless {
		keyed = minor(c.mergedByKey(minor(aggregate(c.after(keyed, op.SortByKey)))))
	}
	n := minor(c.after(keyed, op.PairUp))
	n.Grouped = false
	n.Key, n.Value, n.Header, n.Params = nil, reflect.StructOf(append(fields, parts...)), nil, flow.Encode(paths)
	return newStream(n)
}

// partsOf lists the fields of a struct, with those of embedded structs in their place, each with its whole path.
func partsOf(t reflect.Type, path []int) (parts []reflect.StructField) {
	if !rowtype.IsStruct(t) {
		return nil
	}
	for f := range rowtype.Target(t).Fields() {
		f.Index = slices.Concat(path, f.Index)
		if f.Anonymous && f.Tag == "" && f.Type.Kind() == reflect.Struct && rowtype.IsStruct(f.Type) {
			parts = append(parts, partsOf(f.Type, f.Index)...)
		} else if f.Name != "_" {
			f.Anonymous = false
			parts = append(parts, f)
		}
	}
	return parts
}

// namesCollide reports whether two fields have one name, or one might be taken for the key.
func namesCollide(fields []reflect.StructField) bool {
	taken := map[string]bool{}
	for _, f := range fields {
		if taken[f.Name] || rowtype.Fold(f.Name) == "key" || keyTag().MatchString(string(f.Tag)) {
			return true
		}
		taken[f.Name] = true
	}
	return false
}

var keyTag = lazy.Regexp(`(?i):"key[,"]`)
