package rounds

import (
	"fmt"
	"reflect"
	"time"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/view"
)

// A Report is a log at one moment. Taking it is quick and runs none of the
// user's code; Item, which calls String methods, needs no lock on the log.
type Report struct {
	rounds        []round
	limit         int
	timed         int // how many rounds took is for: a loop that goes on has had earlier ones
	took          time.Duration
	curves        curves
	uncharted     []string
	broken        fault
	countsChanges bool
}

// Report returns the log as it stands.
func (l *Log) Report() Report {
	return Report{
		rounds: l.rounds(), limit: l.limit, timed: l.count, took: l.took, curves: l.curves(),
		uncharted: l.uncharted, broken: l.broken, countsChanges: l.countsChanges,
	}
}

// Position says which round the loop has finished last.
func (l *Log) Position() string {
	latest := Report{rounds: l.rounds()}.latest()
	return fmt.Sprintf("round %s of at most %s", english.Count(latest), english.Count(l.limit))
}

// Item shows the rounds, the curves and the status. Stop is why the loop ended,
// or empty while it runs.
func (r Report) Item(stop string) view.Item {
	if len(r.rounds) == 0 {
		return item.Caption(r.Status(stop))
	}
	rounds, omitted := r.table()
	stack := item.Stack{rounds}
	if r.latest() > 1 && len(r.curves.plots) > 0 {
		stack[0] = tableWithCurves{rounds, r.curves}
	}
	if r.broken.round > 0 {
		stack = append(stack, item.Caption(r.broken.String()))
	}
	if omitted > 0 {
		stack = append(stack, item.Caption(english.Plural(omitted, "more column")+" left out"))
	}
	if len(r.uncharted) > 0 {
		stack = append(stack, item.Caption(unchartedNote(r.uncharted)))
	}
	status := r.Status(stop)
	if hidden := r.latest() - len(r.rounds); rounds.Gap > 0 && stop != "" {
		status += "; " + english.Plural(hidden, "round") + " not listed"
	}
	return append(stack, item.Caption(status))
}

// tableWithCurves puts the curves where they hold still while the table grows:
// a terminal keeps its last lines in view, and a notebook its first.
type tableWithCurves struct{ table, curves view.Item }

func (t tableWithCurves) Text(style view.Style) string {
	return item.Stack{t.table, item.Space{}, t.curves}.Text(style)
}

func (t tableWithCurves) HTML() string { return item.Stack{t.curves, t.table}.HTML() }

func (t tableWithCurves) Parts() []view.Item { return []view.Item{t.curves, t.table} }

func (r Report) latest() int {
	if len(r.rounds) == 0 {
		return 0
	}
	return r.rounds[len(r.rounds)-1].number
}

// Status says in a line how far the loop has come, and why it stopped.
func (r Report) Status(stop string) string {
	done := english.Plural(r.latest(), "round") + " in " + text.Duration(r.took)
	if r.latest() == 0 {
		done = "0 rounds"
	} else if r.timed < r.latest() {
		done = fmt.Sprintf("%s, the last %s in %s",
			english.Plural(r.latest(), "round"), english.Count(r.timed), text.Duration(r.took))
	}
	switch stop {
	case "", "running":
		return fmt.Sprintf("running: round %s of at most %s, %s so far",
			english.Count(r.latest()), english.Count(r.limit), text.Duration(r.took))
	case "condition":
		if r.countsChanges {
			return done + ", stopped because nothing changed"
		}
		return done + ", stopped by the loop's condition"
	case "max":
		return done + ", stopped at the max"
	}
	return done + ", then " + stop
}

func (r Report) table() (t *table.Table, omitted int) {
	rows := make([]value.Row, len(r.rounds))
	times := table.Column{Name: "Time", Numeric: true, Pinned: true}
	for i, round := range r.rounds {
		rows[i] = value.Row{Key: reflect.ValueOf(round.number), Value: round.state}
		times.Add(text.Duration(round.took))
	}
	t, omitted = table.FromRows(value.Rounds(r.rounds[0].state.Type()), rows)
	t.Columns[0].Type = ""
	if r.countsChanges {
		t.Columns[1].Name, t.Columns[1].Type = changed, ""
	}
	t.Columns = append(t.Columns, times)
	if len(r.rounds) > firstRounds && r.rounds[firstRounds].number > r.rounds[firstRounds-1].number+1 {
		t.Gap = firstRounds
	}
	return t, omitted
}
