package operator

import (
	"math"
	"time"
)

// A Calendar cuts time at the starts of local days, weeks, months or years. The zero value is none.
type Calendar struct {
	// Days is 1 or 7, or else Months is 1 or 12.
	Days, Months int
	Location     *time.Location
}

// periods finds the one of a Calendar that holds a stamp. It remembers the last, which mostly holds the next stamp too.
type periods struct {
	Calendar
	start, end int64
}

func (p *periods) around(stamp int64) (start, end int64) {
	if p.start <= stamp && stamp < p.end {
		return p.start, p.end
	}
	t := time.Unix(0, stamp).In(p.Location)
	date := p.firstDate(t)
	for {
		next := date.AddDate(0, p.Months, p.Days)
		// Clocks that go back over midnight show the old date again, but its period stays closed.
		if end := p.firstInstant(next); end.After(t) {
			p.start, p.end = nearestStamp(p.firstInstant(date)), nearestStamp(end)
			return p.start, p.end
		}
		date = next
	}
}

// firstDate returns the day on which a local time's period starts, as a midnight in UTC.
func (c Calendar) firstDate(t time.Time) time.Time {
	year, month, day := t.Date()
	if c.Months > 0 {
		month, day = month-(month-1)%time.Month(c.Months), 1
	} else {
		sinceMonday := int(t.Weekday()+6) % 7
		day -= sinceMonday % c.Days
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// firstInstant returns when local clocks first show a date, or a later one.
// time.Date will not do, since a change of the clocks may skip or repeat midnight.
func (c Calendar) firstInstant(date time.Time) time.Time {
	const beyondAnyOffset = 26 * time.Hour
	t := date.Add(-beyondAnyOffset).In(c.Location)
	for {
		_, offset := t.Zone()
		midnight := date.Add(-time.Duration(offset) * time.Second)
		if midnight.Before(t) {
			return t
		}
		_, change := t.ZoneBounds()
		switch {
		case change.IsZero() || midnight.Before(change):
			return midnight
		case change.After(t):
			t = change
		default: // ZoneBounds ends a leap year a day early
			t = t.Add(time.Hour)
			if midnight.Before(t) {
				return midnight
			}
		}
	}
}

// nearestStamp stops at the ends of time.
func nearestStamp(t time.Time) int64 {
	switch {
	case t.Before(time.Unix(0, math.MinInt64)):
		return math.MinInt64
	case t.After(time.Unix(0, math.MaxInt64)):
		return math.MaxInt64
	}
	return t.UnixNano()
}
