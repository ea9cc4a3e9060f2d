package database

import (
	"database/sql"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/lazy"
)

// layouts are for the columns that hold only a part of the time.Time which drivers give.
var layouts = map[string]string{
	"DATE":   time.DateOnly,
	"TIME":   "15:04:05.999999999",
	"TIMETZ": "15:04:05.999999999Z07:00",
}

// converterFor returns the function that makes a driver's values for a column suit a type.
func converterFor(column *sql.ColumnType, t reflect.Type) func(any) any {
	name, kind := strings.ToUpper(column.DatabaseTypeName()), scalar.KindOf(rowtype.Target(t))
	isBinary := strings.Contains(name, "BLOB") || strings.Contains(name, "BINARY") || name == "BYTEA" || name == ""
	layout := layouts[name]
	switch {
	case isScanner(t):
	case name == "INTERVAL" && kind == scalar.Duration:
		return daysAsHours
	case layout != "" && (kind == scalar.String || kind == scalar.Duration):
		return func(v any) any {
			if instant, ok := v.(time.Time); ok {
				return instant.Format(layout)
			}
			return v
		}
	case !isBinary && t.Kind() == reflect.Interface:
		return bytesAsText
	}
	return func(v any) any { return v }
}

// bytesAsText is needed because drivers give bytes for any type that they leave as text, decimals among them.
func bytesAsText(v any) any {
	if bytes, ok := v.([]byte); ok {
		return string(bytes)
	}
	return v
}

// withDays matches PostgreSQL's intervals of under 100,000 days and no months, which a time.Duration can hold.
var withDays = lazy.Regexp(`^(-?\d{1,5}) days?(?: ([-+]?\d{1,4}):(\d\d):([\d.]+))?$`)

func daysAsHours(v any) any {
	text, _ := bytesAsText(v).(string)
	parts := withDays().FindStringSubmatch(text)
	if parts == nil {
		return v
	}
	days, _ := strconv.Atoi(parts[1])
	clock, _ := time.ParseDuration(parts[2] + "h" + parts[3] + "m" + parts[4] + "s") // 0 if there is none
	return time.Duration(days)*24*time.Hour + clock
}

// adviceFor ends the error for a column's value. PostgreSQL's names of array types start with an underscore.
func adviceFor(column *sql.ColumnType) string {
	if strings.HasPrefix(column.DatabaseTypeName(), "_") {
		return "; for an array, select to_json(" + column.Name() + ")"
	}
	return ""
}
