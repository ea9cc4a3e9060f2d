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
