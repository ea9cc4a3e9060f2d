package chart

import (
	"math"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	month  = 30.44 * day
)

// clockStep is the least round number of seconds, on a clock or a calendar, that is at least x.
func clockStep(x float64) float64 {
	for _, step := range []float64{
		1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day,
		month, 2 * month, 3 * month, 6 * month,
	} {
		if step >= x {
			return step
		}
	}
	return max(roundStep(x/(12*month)), 1) * 12 * month
}

func (s scale) timeTicks(n int) []tick {
	step := clockStep(s.Half() * 2 / float64(n))
	var layout string
	switch {
	case step >= 12*month:
		layout = "2006"
	case step >= month:
		layout = "2006-01"
	case step >= day:
		layout = time.DateOnly
	case step >= minute && !s.isOneDay():
		layout = "Jan 2 15:04"
	case step >= minute:
		layout = "15:04"
	default:
		layout = time.TimeOnly
	}
	nth := func(i int) float64 { return (math.Floor(s.toClock(s.Low)/step) + float64(i)) * step }
	if step >= month {
		months, start := int(math.Round(step/month)), s.timeAt(s.Low)
		first := (start.Year()*12 + int(start.Month()) - 1) / months * months
		nth = func(i int) float64 {
			return float64(time.Date(0, time.Month(first+i*months+1), 1, 0, 0, 0, 0, time.UTC).Unix())
		}
	}
	var ticks []tick
	for i := range n + 2 {
		x := s.fromClock(nth(i))
		// Where clocks go forward, two readings stand for one instant.
		if x >= s.Low && x <= s.High && (len(ticks) == 0 || s.position(x) > ticks[len(ticks)-1].at) {
			ticks = append(ticks, tick{s.position(x), s.timeAt(x).Format(layout)})
		}
	}
	if len(ticks) < 2 && n < 8 {
		return s.timeTicks(n + 1)
	}
	if len(ticks) == 0 { // in the hour that clocks repeat
		return []tick{{0, s.timeAt(s.Low).Format("15:04 MST")}, {1, s.timeAt(s.High).Format("15:04 MST")}}
	}
	return ticks
}

func (s scale) isCalendar() bool { return s.unit == sketch.Time && max(-s.Low, s.High) < 1e15 }

func (s scale) timeAt(x float64) time.Time { return value.ToTime(x).In(s.zone) }

func (s scale) isOneDay() bool {
	return math.Floor(s.toClock(s.Low)/day) == math.Floor(s.toClock(s.High)/day)
}

// toClock returns the instant at which clocks in UTC read what the zone's read at x.
func (s scale) toClock(x float64) float64 {
	_, offset := s.timeAt(x).Zone()
	return x + float64(offset)
}

func (s scale) fromClock(x float64) float64 {
	t := value.ToTime(x)
	return float64(time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, s.zone).Unix())
}

// remark says what the ticks of a scale leave out: that it is logarithmic, or the date and the zone.
func (s scale) remark(ticks []tick) string {
	if s.log {
		return "log scale"
	}
	if !s.isCalendar() {
		return ""
	}
	first, last := s.timeAt(s.Low), s.timeAt(s.High)
	zone := s.zone.String()
	if s.zone == time.Local || zone == "" || zone == "Local" {
		zone = first.Format("MST")
	}
	// A tick that starts with a year has no colon, or has its date before the time.
	if len(ticks) == 0 || !strings.Contains(ticks[0].label, ":") || strings.Contains(ticks[0].label, "-") {
		return zone
	}
	if s.isOneDay() {
		return first.Format(time.DateOnly) + ", " + zone
	}
	return first.Format(time.DateOnly) + " to " + last.Format(time.DateOnly) + ", " + zone
}
