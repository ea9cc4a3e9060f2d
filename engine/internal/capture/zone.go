package capture

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// zonePart names the time zone among the parts of a fingerprint or an identity.
const zonePart = "variable time.Local"

func (b *Bundle) usesTime() bool {
	return slices.ContainsFunc(b.roots, func(r root) bool { return r.behaviour != nil && r.behaviour.UsesTime })
}

// periodsByRules remembers localPeriods, which takes 50,000 lookups, for each zone.
var periodsByRules sync.Map

// localPeriods lists the days on which time.Local changes its offset or name, whichever file its rules came from.
// It is empty for UTC. Time.ZoneBounds would be quicker, but it stalls at the end of leap years in compact files.
func localPeriods() (periods []string) {
	rules := string(codec.LocalZone())
	if known, ok := periodsByRules.Load(rules); ok {
		return known.([]string)
	}
	const day = 24 * time.Hour
	lastName, lastOffset := "UTC", 0
	for at := time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() < 2038; at = at.Add(day) {
		name, offset := at.Local().Zone()
		if name != lastName || offset != lastOffset {
			periods = append(periods, fmt.Sprint(at.Unix(), " ", name, " ", offset))
			lastName, lastOffset = name, offset
		}
	}
	periodsByRules.Store(rules, periods)
	return periods
}
