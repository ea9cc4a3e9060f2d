package value

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/text"
)

// Unit says what a number stands for.
type Unit uint8

const (
	Missing  Unit = iota // nil, or a text such as "NA"
	Other                // not a number
	Integer              // a whole number, or a bool as 0 or 1
	Real                 // any number
	Duration             // seconds
	Time                 // seconds since the Unix epoch
)

// IsNumber reports whether a value of this unit can be drawn.
func (u Unit) IsNumber() bool { return u >= Integer }

// Join is the unit of a field that has had values of both units.
func (u Unit) Join(other Unit) Unit {
	switch {
	case u == other || other == Missing:
		return u
	case u == Missing:
		return other
	case min(u, other) == Integer && max(u, other) == Real:
		return Real
	}
	return Other
}

// Format writes a number of this unit.
func (u Unit) Format(x float64) string {
	switch {
	case u == Time && math.Abs(x) < 1e15:
		return formatTime(ToTime(x).Round(time.Millisecond), true)
	case u == Duration && math.Abs(x) < math.MaxInt64/1e9:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
		return time.Duration(math.Round(rounded * 1e9)).String()
	}
	return text.Computed.Float(x)
}

// ToTime is the time that a number of unit Time stands for.
func ToTime(seconds float64) time.Time {
	whole, fraction := math.Modf(seconds)
	return time.Unix(int64(whole), int64(math.Round(fraction*1e6))*1e3).UTC()
}

func fromTime(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// AsTime returns the time.Time that v is or points to.
func AsTime(v reflect.Value) (t time.Time, ok bool) {
	if v = Indirect(v); !v.IsValid() {
		return t, false
	}
	return reflect.TypeAssert[time.Time](v)
}

// MayBeNumber reports whether Number can succeed for values of t.
func MayBeNumber(t reflect.Type) bool {
	t = Pointee(t)
	_, unit := Number(reflect.Zero(t))
	return unit != Other
}

// IsQuantity reports whether t holds amounts, and not codes with names, such as time.Weekday.
func IsQuantity(t reflect.Type) bool {
	t = Pointee(t)
	zero := reflect.Zero(t)
	return zero.CanFloat() || t == durationType || (zero.CanInt() || zero.CanUint()) && !HasText(t)
}

// Number reads v as a number. Text is parsed, since a file read without a
// struct holds nothing else.
func Number(v reflect.Value) (float64, Unit) {
	switch v = Indirect(v); {
	case v.CanFloat():
		return v.Float(), Real
	case v.CanInt():
		if v.Type() == durationType {
			return time.Duration(v.Int()).Seconds(), Duration
		}
		return float64(v.Int()), Integer
	case v.CanUint():
		return float64(v.Uint()), Integer
	}
	switch v.Kind() {
	case reflect.Invalid:
		return 0, Missing
	case reflect.Bool:
		if v.Bool() {
			return 1, Integer
		}
		return 0, Integer
	case reflect.String:
		return parseNumber(strings.TrimSpace(v.String()))
	}
	if t, ok := AsTime(v); ok {
		return fromTime(t), Time
	}
	return 0, Other
}

// IsBlank reports whether a file would mean s as a missing value.
func IsBlank(s string) bool { return s == "" || s == "NA" || s == "N/A" || s == "NULL" }

func parseNumber(s string) (float64, Unit) {
	if IsBlank(s) {
		return 0, Missing
	}
	if len(s) >= len("2006-01") && s[4] == '-' {
		for _, layout := range []string{time.DateOnly, time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01"} {
			if t, err := time.Parse(layout, s); err == nil {
				return fromTime(t), Time
			}
		}
	}
	x, err := strconv.ParseFloat(s, 64)
	switch {
	case err != nil:
		return 0, Other
	case x == math.Trunc(x) && !strings.ContainsAny(s, ".eE"):
		return x, Integer
	}
	return x, Real
}

// A Group is the numeric parts of one of a state's fields.
type Group struct {
	Name   string
	Fields []Field
}

// Quantities lists the numeric fields of a state, by the top-level field that
// they are part of. A list or a map counts element by element if it is short.
func Quantities(state reflect.Value) []Group {
	root := Field{Name: "State", Type: state.Type()}
	tops := []Field{root}
	if t := Pointee(root.Type); t.Kind() == reflect.Struct {
		root.Name, tops = "", nil
		for _, member := range visibleFields(t, true) {
			if member.Anonymous && IsRecord(member.Type) && promotesAll(t, member) {
				tops = append(tops, spread(root.child("", member.Type, step{index: member.Index[0]}), true, nil)...)
			} else {
				tops = append(tops, root.child(member.Name, member.Type, step{index: member.Index[0]}))
			}
		}
	}
	var groups []Group
	for _, top := range tops {
		if leaves := quantities(top, Row{Value: state}, 0); len(leaves) > 0 {
			groups = append(groups, Group{top.Name, leaves})
		}
	}
	return groups
}

func quantities(f Field, row Row, depth int) []Field {
	const deepest, longestList, mostLeaves = 4, 16, 32
	if IsQuantity(f.Type) {
		return []Field{f}
	}
	v := Indirect(f.In(row))
	if !v.IsValid() || depth == deepest || v.Type() != Pointee(f.Type) {
		return nil
	}
	var parts []Field
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, member := range visibleFields(v.Type(), true) {
			parts = append(parts, f.child(member.Name, member.Type, step{index: member.Index[0]}))
		}
	case (kind == reflect.Slice || kind == reflect.Array) && v.Len() <= longestList:
		for i := range v.Len() {
			parts = append(parts, f.child("["+strconv.Itoa(i)+"]", v.Type().Elem(), step{index: i}))
		}
	case kind == reflect.Map && v.Len() <= longestList:
		for _, entry := range FirstEntries(v, longestList) {
			parts = append(parts, f.child("["+Cell.String(entry.Key)+"]", v.Type().Elem(), step{key: entry.Key}))
		}
	}
	var leaves []Field
	for _, part := range parts {
		if leaves = append(leaves, quantities(part, row, depth+1)...); len(leaves) > mostLeaves {
			return nil
		}
	}
	return leaves
}
