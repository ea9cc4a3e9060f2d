package renoir

import (
	"time"

	leaf "github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// A Window says how Keyed.Window and Stream.WindowAll cut values into windows. It comes from CountWindow,
// LastKWindow, EventTimeWindow, CalendarWindow, ProcessingTimeWindow, SessionWindow, UntilWindow or TransactionWindow.
//
//	hourly := renoir.EventTimeWindow(time.Hour, time.Hour)
type Window struct {
	name   string
	params operator.WindowParams
	decide any
}

// A Span is the time that a window covers: from Start up to, but not including, End, both in UTC. For windows by
// count or by transaction, it just covers the values' timestamps, and is zero if they have none.
//
//	windows.Map(func(w renoir.Span, xs []int) string { return fmt.Sprint(w.Start.Format(time.Kitchen), xs) })
type Span = leaf.Span

// A WindowOp says what a value does to its TransactionWindow.
//
//	func endOfOrder(line string) renoir.WindowOp {
//		if line == "END" {
//			return renoir.WindowCommit
//		}
//		return renoir.WindowContinue
//	}
type WindowOp = leaf.WindowOp

// What a value can do to its TransactionWindow, after joining it.
//
//	ops := map[string]renoir.WindowOp{"COMMIT": renoir.WindowCommit, "ROLLBACK": renoir.WindowDiscard}
//	renoir.TransactionWindow(func(statement string) renoir.WindowOp { return ops[statement] })
const (
	// WindowContinue leaves the window open.
	WindowContinue = leaf.WindowContinue
	// WindowCommit closes the window, which gives its result.
	WindowCommit = leaf.WindowCommit
	// WindowDiscard closes the window without a result.
	WindowDiscard = leaf.WindowDiscard
)

// CountWindow makes windows of size values, a new one every slide values. Only full windows give a result.
//
//	renoir.Range(0, 6).WindowAll(renoir.CountWindow(3, 2)) // [0 1 2] [2 3 4]
func CountWindow(size, slide int) Window {
	c := newCall("CountWindow")
	c.atLeast(1, size, "a size")
	c.atLeast(1, slide, "a slide")
	params := operator.WindowParams{Kind: operator.CountWindows, Size: int64(size), Slide: int64(slide)}
	return Window{name: c.name, params: params}
}

// LastKWindow makes a window for each value, of the last k values up to it. The first windows have fewer.
//
//	renoir.Range(0, 4).WindowAll(renoir.LastKWindow(3)) // [0] [0 1] [0 1 2] [1 2 3]
func LastKWindow(k int) Window {
	c := newCall("LastKWindow")
	c.atLeast(1, k, "a size")
	return Window{name: c.name, params: operator.WindowParams{Kind: operator.LastKWindows, Size: int64(k)}}
}

// EventTimeWindow makes windows of the given size by timestamp, which start at every multiple of slide since
// the Unix epoch. A window includes its start but not its end, and gives no result if it is empty.
//
//	stamped.GroupBy(sensor).Window(renoir.EventTimeWindow(time.Hour, 15*time.Minute))
func EventTimeWindow(size, slide time.Duration) Window {
	return newCall("EventTimeWindow").timeWindow(size, slide, false)
}

// A CalendarUnit is the length of a CalendarWindow.
//
//	units := map[string]renoir.CalendarUnit{"daily": renoir.Day, "weekly": renoir.Week}
type CalendarUnit int

// The lengths of a CalendarWindow.
//
//	monthly := renoir.CalendarWindow(renoir.Month, time.Local)
const (
	// Day runs from midnight to midnight, however many hours that is.
	Day CalendarUnit = iota + 1
	// Week starts on a Monday.
	Week
	// Month starts on its first day.
	Month
	// Year starts on 1 January.
	Year
)

// CalendarWindow makes a window of each Day, Week, Month or Year of a place's calendar, by timestamp.
// A day on which the clocks change is longer or shorter. Its Span is in UTC, as all are.
//
//	rome, _ := time.LoadLocation("Europe/Rome")
//	stampedSales.GroupBy(shop).Window(renoir.CalendarWindow(renoir.Day, rome)).Sum(price)
func CalendarWindow(unit CalendarUnit, location *time.Location) Window {
	c := newCall("CalendarWindow")
	lengths := map[CalendarUnit]operator.Calendar{
		Day:   {Days: 1},
		Week:  {Days: 7},
		Month: {Months: 1},
		Year:  {Months: 12},
	}
	calendar, ok := lengths[unit]
	if !ok {
		c.refuse("takes renoir.Day, Week, Month or Year, not %d", unit)
	}
	if location == nil {
		c.refuse("takes a location, such as time.UTC; this is nil, as from a time.LoadLocation that has failed")
	}
	calendar.Location = location
	return Window{name: c.name, params: operator.WindowParams{Kind: operator.TimeWindows, Calendar: calendar}}
}

// ProcessingTimeWindow is EventTimeWindow by the time at which values reach it, so its results differ from run to run.
//
//	renoir.Chan(requests).WindowAll(renoir.ProcessingTimeWindow(time.Second, time.Second)).Count()
func ProcessingTimeWindow(size, slide time.Duration) Window {
	return newCall("ProcessingTimeWindow").timeWindow(size, slide, true)
}

func (c *call) timeWindow(size, slide time.Duration, clocked bool) Window {
	c.positive(size, "a size")
	c.positive(slide, "a slide")
	params := operator.WindowParams{
		Kind: operator.TimeWindows, Size: int64(size), Slide: int64(slide), Clocked: clocked,
	}
	return Window{name: c.name, params: params}
}

// SessionWindow makes a window of values that follow each other closely: by timestamp if the stream has
// them, and otherwise as they arrive. A pause of gap or more ends it, at its last value's time plus gap.
//
//	stampedClicks.GroupBy(user).Window(renoir.SessionWindow(30 * time.Minute)).Count()
func SessionWindow(gap time.Duration) Window {
	c := newCall("SessionWindow")
	c.positive(gap, "a gap")
	return Window{name: c.name, params: operator.WindowParams{Kind: operator.SessionWindows, Size: int64(gap)}}
}

// UntilWindow makes windows that their first values time. A key's value that finds none open opens one, and a
// func(V) time.Time says when that closes: by timestamp if the stream has them, and otherwise by the clock.
// A value that names its own time, or an earlier one, has a window to itself.
//
//	stampedBids.GroupBy(lot).Window(renoir.UntilWindow(func(b Bid) time.Time { return b.Expires })).Max(byPrice)
func UntilWindow(closes any) Window {
	return Window{name: "UntilWindow", params: operator.WindowParams{Kind: operator.UntilWindows}, decide: closes}
}

// TransactionWindow makes windows that their own values end. Each joins the open window, and then a
// func(V) WindowOp says what becomes of that. A window that is open at the stream's end gives no result.
//
//	lines.WindowAll(renoir.TransactionWindow(endOfOrder)).Map(parseOrder)
func TransactionWindow(decide any) Window {
	params := operator.WindowParams{Kind: operator.TransactionWindows}
	return Window{name: "TransactionWindow", params: params, decide: decide}
}

func (c *call) positive(d time.Duration, what string) {
	if d <= 0 {
		c.refuse("takes %s of more than 0, not %v", what, d)
	}
}
