package parquet

import (
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet/page"
)

// Spark refuses times in nanoseconds, and microseconds would lose the end of a time.Now(). So a
// column is in microseconds until a time needs more. What an encoder holds at that moment, it converts.
// What it or another replica has written by then, the session converts in Reconcile; that is rare.

// nanosKey marks a chunk that is in nanoseconds, until Reconcile has made the schema say so.
const nanosKey = "renoir.nanoseconds"

func timestampType(unit format.TimeUnitValue) format.LogicalType {
	return format.LogicalType{Value: &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: unit}}}
}

func (c *column) addTime(repetition int32, t time.Time) error {
	if !c.inNanos && t.Nanosecond()%1000 != 0 {
		c.inNanos = true
		if err := toNanos(c.Int64s()); err != nil {
			return err
		}
	}
	if !c.inNanos {
		return c.addMicros(repetition, t)
	}
	if t.Before(time.Unix(0, math.MinInt64)) || t.After(time.Unix(0, math.MaxInt64)) {
		return errOutsideNanos(t)
	}
	c.AddWord(repetition, uint64(t.UnixNano()))
	return nil
}

func (c *column) addMicros(repetition int32, t time.Time) error {
	micros, err := scalar.Micros(t)
	c.AddWord(repetition, uint64(micros))
	return err
}

func toNanos(micros []int64) error {
	for i, count := range micros {
		if count > math.MaxInt64/1000 || count < math.MinInt64/1000 {
			return errOutsideNanos(time.UnixMicro(count).UTC())
		}
		micros[i] = count * 1000
	}
	return nil
}

func errOutsideNanos(t time.Time) error {
	return fmt.Errorf("the column has times with nanoseconds, but %v lies outside the years 1678 to 2261, "+
		"which nanoseconds can count; add the tag `parquet:\",microsecond\"`", t)
}

func (chunk *columnChunk) inNanos() bool {
	_, marked := lookUp(chunk.Metadata.Keys, nanosKey)
	return marked
}

// Reconcile gives each column of times one unit in all parts.
func (Format) Reconcile(all []*os.File) (err error) {
	defer recoverDamage("a part", &err)
	parts, err := openParts(all)
	if err != nil {
		return err
	}
	var columns []int
	for column := range parts[0].leaves {
		hasNanos := func(group rowGroup) bool { return group.Columns[column].inNanos() }
		if slices.ContainsFunc(parts, func(p part) bool { return slices.ContainsFunc(p.RowGroups, hasNanos) }) {
			columns = append(columns, column)
		}
	}
	for _, p := range parts {
		for _, column := range columns {
			if err := p.convertToNanos(column); err != nil {
				return fmt.Errorf("column %s: %w", p.leaves[column].path, err)
			}
		}
		if len(columns) > 0 {
			if err := p.rewriteFooter(); err != nil {
				return err
			}
		}
	}
	return nil
}

// convertToNanos adds new chunks after the part's data, and leaves the old ones unused.
func (p part) convertToNanos(column int) error {
	leaf := p.leaves[column]
	leaf.element.LogicalType = timestampType(new(format.NanoSeconds))
	leaf.element.ConvertedType.Reset()
	for i := range p.RowGroups {
		chunk := &p.RowGroups[i].Columns[column]
		if chunk.inNanos() {
			chunk.Metadata.Keys = nil
			continue
		}
		old, w := &cursor{Cursor: page.Cursor{Column: leaf.column}}, &page.Writer{Column: leaf.column}
		p.openChunk(&old.Cursor, &p.RowGroups[i], column)
		copySlots(w, old)
		if err := toNanos(w.Int64s()); err != nil {
			return err
		}
		converted, err := w.Flush(p.file, p.dataEnd)
		if err != nil {
			return err
		}
		converted.Path = chunk.Metadata.Path
		chunk.Metadata = converted
		p.dataEnd += converted.TotalCompressedSize
	}
	return nil
}

func copySlots(w *page.Writer, from *cursor) {
	for from.ready() {
		var repetition int32
		if from.MaxRepetition > 0 {
			repetition = from.Repetitions[from.slot]
		}
		definition := from.definition()
		if v := from.next(); definition < from.MaxDefinition {
			w.AddNull(repetition, definition)
		} else {
			w.AddWord(repetition, v.word)
		}
	}
}
