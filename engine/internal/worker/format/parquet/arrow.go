package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet/page"
)

// Parquet has no type for durations. Arrow's writers store them as integers, and their units
// only in Arrow's own schema: a FlatBuffers message, of which just these fields are needed.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldTypeTag  = 2
	fieldType     = 3
	fieldChildren = 5
	durationUnit  = 0

	durationTag = 18
)

// arrowUnits returns a unit for each leaf of an encoded schema, which is 0 unless that holds durations.
func arrowUnits(encoded string) (units []time.Duration) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < 8 {
		return nil
	}
	if binary.LittleEndian.Uint32(data) == 1<<32-1 { // newer writers put this before the length
		data = data[4:]
	}
	data = data[4:]
	visits := 0
	var visit func(fields []table, depth int)
	visit = func(fields []table, depth int) {
		for _, field := range fields {
			visits++
			if visits > len(data) || depth > deepestSchema {
				panic(page.Unsupported("an Arrow schema that contains itself"))
			}
			if children := field.tables(fieldChildren); len(children) > 0 {
				visit(children, depth+1)
			} else {
				units = append(units, field.durationUnit())
			}
		}
	}
	visit(tableAt(data, 0).table(messageHeader).tables(schemaFields), 0)
	return units
}

func (field table) durationUnit() time.Duration {
	if field.byteOr(fieldTypeTag, 0) != durationTag {
		return 0
	}
	units := [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
	return units[field.table(fieldType).byteOr(durationUnit, 1)]
}

// A table is a FlatBuffers structure.
type table struct {
	data  []byte
	start int
}

func numberAt(data []byte, at int) int { return int(int32(binary.LittleEndian.Uint32(data[at:]))) }

// tableAt follows the relative offset at a place.
func tableAt(data []byte, at int) table { return table{data, at + numberAt(data, at)} }

// place returns where a field lies, or 0 if it is absent.
func (t table) place(field int) int {
	index := t.data[t.start-numberAt(t.data, t.start):]
	entry := 4 + 2*field
	if entry >= int(binary.LittleEndian.Uint16(index)) || binary.LittleEndian.Uint16(index[entry:]) == 0 {
		return 0
	}
	return t.start + int(binary.LittleEndian.Uint16(index[entry:]))
}

func (t table) byteOr(field int, absent byte) byte {
	if at := t.place(field); at > 0 {
		return t.data[at]
	}
	return absent
}

func (t table) table(field int) table { return tableAt(t.data, t.place(field)) }

func (t table) tables(field int) (tables []table) {
	if t.place(field) == 0 {
		return nil
	}
	list := t.table(field).start
	for i := range numberAt(t.data, list) {
		tables = append(tables, tableAt(t.data, list+4+4*i))
	}
	return tables
}
