package operator

import (
	"testing"
	"time"
)

// The clocks of these places skip midnight, repeat it, go back over it, move by half an hour, or skip a whole day.
func TestPeriodsStartWhenTheClocksFirstShowTheirDate(t *testing.T) {
	years := map[string]int{
		"Europe/Rome": 2024, "America/Sao_Paulo": 2018, "America/Havana": 2023, "America/St_Johns": 2006,
		"Australia/Lord_Howe": 2040, "Pacific/Apia": 2011, "UTC": 1969,
	}
	units := map[Calendar]func(time.Time) int{
		{Days: 1}:    func(t time.Time) int { return 1000*t.Year() + t.YearDay() },
		{Days: 7}:    func(t time.Time) int { year, week := t.ISOWeek(); return 100*year + week },
		{Months: 1}:  func(t time.Time) int { return 100*t.Year() + int(t.Month()) },
		{Months: 12}: time.Time.Year,
	}
	const step = 30 * time.Minute
	for place, year := range years {
		location, err := time.LoadLocation(place)
		if err != nil {
			t.Skip(err)
		}
		for calendar, number := range units {
			calendar.Location = location
			now := time.Date(year, 1, 1, 0, 0, 0, 0, location)
			start, highest := now, number(now)
			_, promised := (&periods{Calendar: calendar}).around(now.UnixNano())
			for ; now.Year() == year || now.YearDay() < 9; now = now.Add(step) {
				isNew := number(now) > highest
				if isNew != (now.UnixNano() == promised) {
					t.Fatalf("%+v: at %v, the period was to end at %v",
						calendar, now, time.Unix(0, promised).In(location))
				}
				from, to := (&periods{Calendar: calendar}).around(now.UnixNano())
				if isNew {
					start, highest, promised = now, number(now), to
				}
				if from > start.UnixNano() || isNew && from != start.UnixNano() || to != promised {
					t.Fatalf("%+v: %v is in %v", calendar, now, spanOf(from, to))
				}
			}
		}
	}
}
