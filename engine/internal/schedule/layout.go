package schedule

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A Slot is one machine's or peer's share of a job.
type Slot struct {
	Name  string
	Cores int
	// Host runs the slot's replicas. Changing it changes no replica's index, count or name.
	Host int
}

// A Layout lists a job's slots, the session's own machine first.
type Layout []Slot

// Replicas counts the replicas of an Unlimited block.
func (l Layout) Replicas() (count int) {
	for _, slot := range l {
		count += slot.Cores
	}
	return count
}

// Places says where each replica of a block runs. One that is pinned to a slot which is gone runs in the first.
func (l Layout) Places(r plan.Replication) (places []flow.Place) {
	if r.Pinned != nil {
		for _, name := range *r.Pinned {
			slot := max(0, slices.IndexFunc(l, func(s Slot) bool { return s.Name == name }))
			places = append(places, flow.Place{Host: l[slot].Host, Name: name})
		}
		return places
	}
	for _, slot := range l {
		count := slot.Cores
		if r.PerHost {
			count = 1
		}
		places = append(places, slices.Repeat([]flow.Place{{Host: slot.Host, Name: slot.Name}}, count)...)
	}
	if r.Limit == 0 || r.Limit >= len(places) {
		return places
	}
	for i := range r.Limit {
		places[i] = places[i*len(places)/r.Limit]
	}
	return places[:r.Limit]
}
