package journal

import (
	"slices"
	"testing"
)

func TestANoteOnLostValuesAgreesWithItsNames(t *testing.T) {
	const when = "shop was required"
	channel, inUse := NotKept(when, "it holds a channel"), NotKept(when, "a goroutine was using it")
	report := Report{{Name: "done", Cause: channel}, {Name: "j", Cause: channel}, {Name: "n", Cause: inUse}}
	want := []string{
		"done and j are stale: they could not be kept when shop was required, as each holds a channel; " +
			"%rerun makes them again",
		"n is stale: it could not be kept when shop was required, as a goroutine was using it; %rerun makes it again",
	}
	if got := report.StaleNotes(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANoteOnAnObstacleAgreesWithItsNames(t *testing.T) {
	broken, prints := "T has changed, and "+DoesNotCompile("no X"), "f has changed, and making it again would print"
	report := Report{
		{Name: "a", Cause: broken}, {Name: "b", Cause: broken}, {Name: "c", Cause: prints}, {Name: "d", Cause: prints},
	}
	want := []string{
		"a and b are stale: T has changed, and they no longer compile (no X)",
		"c and d are stale: f has changed, and making them again would print; %rerun makes them again",
	}
	if got := report.StaleNotes(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
