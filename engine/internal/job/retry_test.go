package job

import (
	"slices"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/schedule"
)

func TestLostSlotsGoToTheLeastLoaded(t *testing.T) {
	p := Placement{Layout: schedule.Layout{{Cores: 2}, {Cores: 8}, {Cores: 8}, {Cores: 4}}, machines: []int{0, 1, 2, 3}}
	for _, step := range []struct {
		lost int
		want []int
	}{
		{1, []int{0, 2, 2, 3}},
		{2, []int{0, 3, 0, 3}},
		{3, []int{0, 0, 0, 0}},
	} {
		p.lose(step.lost)
		if !slices.Equal(p.machines, step.want) {
			t.Errorf("without slot %d, the runners are %v, not %v", step.lost, p.machines, step.want)
		}
	}
}

func TestLinesAppearAsOftenAsInOneRun(t *testing.T) {
	a := audience{printed: newPrintLog()}
	var shown []byte
	for _, attempt := range []string{"a\na\nb\n", "a\n", "b\nc\na\na\na\nb\n"} {
		shown = append(shown, a.printed.fresh([]byte(attempt))...)
		if !a.startAgain() {
			t.Fatal("the job may not run again")
		}
	}
	if want := "a\na\nb\nc\na\nb\n"; string(shown) != want {
		t.Errorf("shown %q, not %q", shown, want)
	}
}
