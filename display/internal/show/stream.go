package show

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/progress"
	"github.com/renoir-go/renoir/display/internal/rounds"
	"github.com/renoir-go/renoir/display/internal/screen"
	"github.com/renoir-go/renoir/display/internal/source"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/keyorder"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/view"
)

// Stream runs a stream as far as its first rows, or a loop to its end, and gives the result to show.
func Stream(stream *engine.View, show func(view.Item)) error {
	switch {
	case stream.IsStates():
		return states(stream, show)
	case stream.Endless():
		// Its rows may be slow to come, and one more than is shown may never come.
		return follow(stream, Rows, Rows, show)
	}
	pane := progress.Reserve(nil)
	defer pane.Close()
	src := source.OfStream(stream)
	var rows []value.Row
	most := Rows
	if stream.IsLimited() {
		most = limitedRows
	}
	err := src.Scan(most+1, func(row value.Row) error {
		rows = append(rows, copyRow(row))
		return nil
	})
	if err != nil {
		return err
	}
	caption := english.Plural(len(rows), "row")
	if len(rows) > most {
		rows, caption = rows[:most], "first "+english.Plural(most, "row")+"; there are more"
	}
	if src.KeyName == value.Key { // keys come in no order of their own
		slices.SortStableFunc(rows, func(a, b value.Row) int { return keyorder.Compare(a.Key, b.Key) })
	}
	pane.Finish(table.Of(src.Schema, rows, 0, caption), show)
	return nil
}

func copyRow(row value.Row) value.Row {
	return value.Row{Key: reflection.Copy(row.Key), Value: reflection.Copy(row.Value)}
}

// states shows a loop. The rounds of one that did not finish are left on the screen, but are no result.
func states(stream *engine.View, show func(view.Item)) error {
	pane := progress.Reserve(nil)
	defer pane.Close()
	history, failure := stream.History()
	log, err := rounds.FromHistory(history)
	if err != nil {
		return cmp.Or(failure, err)
	}
	switch report := log.Report(); {
	case failure == nil:
		pane.Finish(report.Item(history.Stop), show)
	case len(history.Times) > 0:
		full := func() view.Item { return report.Item(history.Stop) }
		status := item.Caption(report.Status(history.Stop))
		pane.Leave(screen.Salvage(full, status))
	}
	return failure
}

// History returns the item for the rounds that a loop has finished.
func History(h engine.History) (view.Item, error) {
	log, err := rounds.FromHistory(h)
	if err != nil {
		return nil, err
	}
	return log.Report().Item(h.Stop), nil
}

// Watch shows a stream's latest rows until it ends or is interrupted.
func Watch(stream *engine.View, show func(view.Item)) error {
	const latest = 10
	if stream.IsStates() {
		return states(stream, show)
	}
	return follow(stream, source.All, latest, show)
}

// follow reads up to limit rows and shows the latest few as they come.
func follow(stream *engine.View, limit, few int, show func(view.Item)) error {
	src := source.OfStream(stream)
	w := &window{schema: src.Schema, ring: make([]value.Row, few)}
	pane := progress.Reserve(w.pictureIfChanged)
	defer pane.Close()
	err := src.Scan(limit, w.add)
	rows, count := w.latest()
	caption := w.caption(count)
	salvage := func(caption string) view.Item {
		return screen.Salvage(func() view.Item { return table.Of(w.schema, rows, 0, caption) }, item.Caption(caption))
	}
	switch {
	case errors.Is(err, engine.ErrInterrupted):
		pane.Finish(salvage(caption+", then interrupted"), show)
	case err != nil && count > 0: // unlike a loop's rounds, these rows cannot be had again
		pane.Finish(salvage(caption+", then failed"), show)
	case err != nil:
		pane.Leave(salvage(caption + ", then failed"))
	case count == limit:
		pane.Finish(table.Of(w.schema, rows, 0, "first "+caption+"; display.Watch follows the stream"), show)
	default:
		pane.Finish(table.Of(w.schema, rows, 0, caption), show)
	}
	return err
}

// A window holds the latest rows of a stream.
type window struct {
	schema value.Schema
	drawn  string // the last picture's caption

	mu    sync.Mutex
	ring  []value.Row
	count int
}

func (w *window) add(row value.Row) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slot := &w.ring[w.count%len(w.ring)]; w.count < len(w.ring) {
		*slot = copyRow(row)
	} else {
		slot.Key.Set(row.Key)
		slot.Value.Set(row.Value)
	}
	w.count++
	return nil
}

func (w *window) latest() (rows []value.Row, count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := max(w.count-len(w.ring), 0); i < w.count; i++ {
		row := w.ring[i%len(w.ring)]
		rows = append(rows, copyRow(row))
	}
	return rows, w.count
}

func (w *window) caption(count int) string {
	if count > len(w.ring) {
		return "latest " + english.Count(len(w.ring)) + " of " + english.Plural(count, "row")
	}
	return english.Plural(count, "row")
}

// pictureIfChanged returns a picture of the window, or nil if nothing has come since the last.
func (w *window) pictureIfChanged() view.Item {
	rows, count := w.latest()
	caption := w.caption(count) + " so far"
	if late := progress.Late(); late > 0 {
		caption += ", and " + english.Plural(late, "element") + " too late"
	}
	if caption == w.drawn {
		return nil
	}
	w.drawn = caption
	return table.Of(w.schema, rows, 0, caption+"; interrupt to stop")
}
