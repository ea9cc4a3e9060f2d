package scalar

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// An Order says how a date such as 03/04/2024 is meant.
type Order uint8

// The orders.
const (
	UnknownOrder Order = iota
	DayFirst
	MonthFirst
)

// Layouts for times that are written as numbers.
const (
	UnixSeconds = "unix"
	UnixMillis  = "unixmilli"
	Serial      = "excel" // a spreadsheet's count of days
)

var (
	errTime = errors.New(`is not a date in a known spelling; pass renoir.TimeLayout with its layout, ` +
		`such as "02.01.2006 15:04"`)
	errNoSuchTime = errors.New("is not a date and time that exists")
	errNumberTime = errors.New(`is a number, not a date; pass renoir.TimeLayout("unix"), ("unixmilli") or, ` +
		`for a spreadsheet's serial numbers, ("excel")`)
	errZoneName = errors.New("names a time zone without its offset, " +
		"and such names mean different things in different places; read the column as a string")
	errDayOrMonth = Ambiguity(`is ambiguous: the day or the month may come first; ` +
		`pass renoir.TimeLayout("02/01/2006") for the day, or renoir.TimeLayout("01/02/2006") for the month`)
	errNotDay   = errors.New("has the month first, but the column is being read with the day first")
	errNotMonth = errors.New("has the day first, but the column is being read with the month first")
)

// A timeParser reads times. One without a zone is in UTC, on every host.
type timeParser struct {
	Notation
	zones map[int]*time.Location
}

func (p *timeParser) parse(text []byte) (time.Time, error) {
	if p.Layout != "" {
		if t, ok := p.parseLayout(text); ok {
			return t, nil
		}
	}
	if t, ok := parseISO(text); ok {
		return t, nil
	}
	d, err := scanDate(text)
	if err != nil {
		if _, _, isNumber := MarkOf(text); isNumber && p.Layout == "" {
			return time.Time{}, errNumberTime
		}
		if p.Layout != "" && errors.Is(err, errTime) {
			err = errors.New(`does not fit the layout "` + p.Layout + `"`)
		}
		return time.Time{}, err
	}
	if err := d.settle(p.Order); err != nil {
		return time.Time{}, err
	}
	t := time.Date(d.year, time.Month(d.month), d.day, d.hour, d.minute, d.second, d.nanos, p.zone(d.offset))
	if d.month < 1 || d.month > 12 || d.hour > 23 || d.minute > 59 || d.second > 59 || t.Day() != d.day {
		return time.Time{}, errNoSuchTime
	}
	return t, nil
}

// parseISO reads the spellings that programs use for UTC, such as 2024-03-01 and 2024-03-01 12:30:00.5,
// faster than scanDate.
func parseISO(text []byte) (t time.Time, ok bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return t, false
	}
	century, year, month, day := twoDigits(text, 0), twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8)
	hour, minute, second, nanos := 0, 0, 0, 0
	if len(text) > len(time.DateOnly) {
		if len(text) < len(time.DateTime) || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
			return t, false
		}
		hour, minute, second = twoDigits(text, 11), twoDigits(text, 14), twoDigits(text, 17)
		if fraction := bytes.TrimSuffix(text[len(time.DateTime):], []byte{'Z'}); len(fraction) > 0 {
			digits, end := accumulate(0, fraction, 1)
			if fraction[0] != '.' || end != len(fraction) || end == 1 || end > 10 {
				return t, false
			}
			nanos = int(digits) * int(powersOfTen[10-end])
		}
	}
	if century > 99 || year > 99 || month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 ||
		second > 59 {
		return t, false
	}
	t = time.Date(100*century+year, time.Month(month), day, hour, minute, second, nanos, time.UTC)
	return t, day <= 28 || t.Day() == day
}

// twoDigits returns the number at text[i], or 100 if there is none.
func twoDigits(text []byte, i int) int {
	tens, ones := text[i]-'0', text[i+1]-'0'
	if tens > 9 || ones > 9 {
		return 100
	}
	return int(tens)*10 + int(ones)
}

func (p *timeParser) parseLayout(text []byte) (time.Time, bool) {
	switch p.Layout {
	case UnixSeconds, UnixMillis, Serial:
		x, err := parseFloat(text, p.Mark, 64)
		if err != nil || math.IsNaN(x) || math.Abs(x) > 1e15 {
			return time.Time{}, false
		}
		return timeFromNumber(x, p.Layout), true
	}
	t, err := time.ParseInLocation(p.Layout, string(text), time.UTC)
	name, offset := t.Zone()
	// The time package gives a zone name that it does not know the offset 0.
	if err != nil || offset == 0 && name != "" && name != "UTC" && name != "GMT" && !strings.Contains(p.Layout, "07") {
		return time.Time{}, false
	}
	return t.In(p.zone(offset)), true
}

func timeFromNumber(x float64, layout string) time.Time {
	const serialOfEpoch, day = 25569, 86400
	perSecond := 1e6 // what a float64 resolves at today's dates
	switch layout {
	case UnixMillis:
		x /= 1000
	case Serial:
		x, perSecond = (x-serialOfEpoch)*day, 1e3
	}
	seconds, fraction := math.Modf(x)
	return time.Unix(int64(seconds), int64(math.Round(fraction*perSecond)*(1e9/perSecond))).UTC()
}

// AppendTime appends t in a layout, or in RFC 3339 if that is empty.
func AppendTime(dst []byte, t time.Time, layout string) []byte {
	seconds := float64(t.Unix()) + float64(t.Nanosecond())/1e9
	switch layout {
	case "":
		if _, offset := t.Zone(); offset%60 != 0 {
			t = t.UTC() // RFC 3339 has no seconds in its offsets
		}
		return t.AppendFormat(dst, time.RFC3339Nano)
	case UnixSeconds:
		return AppendFloat(dst, seconds, 64)
	case UnixMillis:
		return AppendFloat(dst, float64(t.UnixMilli()), 64)
	case Serial:
		return AppendFloat(dst, seconds/86400+25569, 64)
	}
	return t.AppendFormat(dst, layout)
}

// IsNumeric reports whether a layout writes times as numbers.
func IsNumeric(layout string) bool {
	return layout == UnixSeconds || layout == UnixMillis || layout == Serial
}

// zone returns one location for each offset, so that equal times are ==.
func (p *timeParser) zone(offset int) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	if p.zones[offset] == nil {
		if p.zones == nil {
			p.zones = map[int]*time.Location{}
		}
		p.zones[offset] = time.FixedZone("", offset)
	}
	return p.zones[offset]
}

// OrderOf returns the order that a date shows, and whether it shows none
// although its spelling needs one.
func OrderOf(text []byte) (order Order, ambiguous, isDate bool) {
	d, err := scanDate(text)
	if err != nil {
		return UnknownOrder, false, false
	}
	order = d.shownOrder()
	return order, order == UnknownOrder && d.unordered && !d.dotted, true
}

// OrderOfLayout returns the order in which a layout puts day and month.
func OrderOfLayout(layout string) Order {
	order, _, _ := OrderOf(time.Date(2006, 11, 25, 0, 0, 0, 0, time.UTC).AppendFormat(nil, layout))
	return order
}

func (d *date) shownOrder() Order {
	switch {
	case !d.unordered || (d.day > 12) == (d.month > 12):
		return UnknownOrder
	case d.day > 12:
		return DayFirst
	}
	return MonthFirst
}

// settle puts the day and the month in their places, given the column's order.
func (d *date) settle(order Order) error {
	shown := d.shownOrder()
	switch {
	case !d.unordered || d.day == d.month || d.day > 12 && d.month > 12:
	case order == DayFirst && shown == MonthFirst:
		return errNotDay
	case order == MonthFirst && shown == DayFirst:
		return errNotMonth
	case order == MonthFirst || shown == MonthFirst:
		d.day, d.month = d.month, d.day
	case order == UnknownOrder && shown == UnknownOrder && !d.dotted: // who writes dots puts the day first
		return errDayOrMonth
	}
	return nil
}

var errDuration = errors.New("is not a duration such as 1h30m or 1:30:00")

func parseDuration(text []byte) (time.Duration, error) {
	if d, err := time.ParseDuration(view(text)); err == nil {
		return d, nil
	}
	parts := bytes.Split(text, []byte{':'})
	if len(parts) != 3 {
		return 0, errDuration
	}
	d, err := time.ParseDuration(string(parts[0]) + "h" + string(parts[1]) + "m" + string(parts[2]) + "s")
	if err != nil {
		return 0, errDuration
	}
	return d, nil
}

// DayNumber counts the days from 1 January 1970 to the date that t has in its own zone.
func DayNumber(t time.Time) int64 {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / 86400
}

// Micros is t.UnixMicro, but fails where that overflows, as it does for the date that DuckDB calls infinity.
func Micros(t time.Time) (int64, error) {
	micros := t.UnixMicro()
	if time.UnixMicro(micros).Unix() != t.Unix() {
		return 0, fmt.Errorf("%v lies too far from 1970 to be counted in microseconds; "+
			"a field tagged as a date holds it", t)
	}
	return micros, nil
}
