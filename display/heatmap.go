package display

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/source"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
)

// Heatmap draws a grid of cells in colours that stand for their numbers, with the numbers where they fit.
//
// With no fields, data is a matrix: rows that are lists of numbers, or anything with gonum's methods Dims and At.
// With the three fields x, y and value it is a pivot table, with a column for each x and a row for each y.
// A cell of several elements shows their mean. See [Line] for data and field names.
//
//	display.Heatmap([][]int{{48, 2}, {5, 45}})
//	display.Heatmap(requests, "Hour", "Path", "Millis")
func Heatmap(data any, fields ...string) *Chart {
	if len(fields) == 0 {
		return &Chart{plots: []chart.Plot{matrixOf(data).plot()}}
	}
	if len(fields) != 3 {
		refuse("Heatmap", fmt.Errorf("it takes a matrix alone, or data and the three fields x, y and value; "+
			"this has %s", english.Plural(len(fields), "field")))
	}
	r := newRecipe("Heatmap", data, sketch.Cells, drawCells)
	r.labels, r.numbers = []string{fields[0], fields[1]}, []string{fields[2]}
	return r.chart()
}

// The most cells that are read, and the most along a side that are drawn.
const (
	largestMatrix = 4_000_000
	longestSide   = 500
)

func drawCells(r *reading) chart.Plot {
	p := chart.Plot{Kind: chart.Heatmap, X: chart.Axis{Name: axisName(r.labels[0])}, Y: r.axis(0)}
	columns, columnOf := distinctLabels(r.Groups, 0)
	rows, rowOf := distinctLabels(r.Groups, 1)
	if len(rows)*len(columns) > largestMatrix {
		refuse(r.function, errTooManyCells)
	}
	p.Grid = chart.Grid{RowName: axisName(r.labels[1]), Rows: rows, Columns: columns}
	p.Grid.Values = slices.Repeat([]float64{math.NaN()}, len(rows)*len(columns))
	for i, g := range r.Groups {
		p.Grid.Values[rowOf[i]*len(columns)+columnOf[i]] = g.Moments.Mean()
	}
	if slices.ContainsFunc(r.Groups, func(g *sketch.Group) bool { return g.Moments.Count > 1 }) {
		p.Y.Name = "mean of " + r.numbers[0]
		p.Notes = []string{"a cell shows the mean of its elements; for a sum or a count, Summarize first"}
		if p.Y.Unit == sketch.Integer {
			p.Y.Unit = sketch.Real
		}
	}
	return shrunk(p)
}

// distinctLabels returns the values of one of the groups' labels in order, and each group's place among them.
func distinctLabels(groups []*sketch.Group, label int) (names []string, places []int) {
	values := map[string]any{}
	identities := make([]string, len(groups))
	for i, g := range groups {
		identities[i] = sketch.Identity(g.Labels[label])
		values[identities[i]] = g.Labels[label]
	}
	order := slices.Sorted(maps.Keys(values))
	slices.SortStableFunc(order, func(a, b string) int { return compareLabels(values[a], values[b]) })
	name := labelOf
	if areClockTimes(values) {
		name = func(v any) string { return v.(time.Time).Format("2006-01-02 15:04 MST") }
	}
	placeOf := map[string]int{}
	for i, identity := range order {
		names, placeOf[identity] = append(names, name(values[identity])), i
	}
	for _, identity := range identities {
		places = append(places, placeOf[identity])
	}
	return names, places
}

// areClockTimes reports whether all values are times on a whole minute, and not just dates.
func areClockTimes(values map[string]any) bool {
	hasClock := false
	for _, v := range values {
		t, ok := v.(time.Time)
		if !ok || t.Second() != 0 || t.Nanosecond() != 0 {
			return false
		}
		hasClock = hasClock || t.Hour() != 0 || t.Minute() != 0
	}
	return hasClock
}

func shrunk(p chart.Plot) chart.Plot {
	grid, note := p.Grid.Shrunk(longestSide, longestSide)
	if note != "" {
		p.Grid, p.Notes = grid, append(p.Notes, note)
	}
	return p
}

var errTooManyCells = fmt.Errorf("it draws at most %s cells", english.Count(largestMatrix))

// A matrix holds rows of numbers, which may differ in length.
type matrix struct {
	rows          [][]float64
	columns       int
	unit          sketch.Unit
	reader        sketch.Reader
	withoutNumber int
}

// gonumMatrix is all that is needed of a mat.Matrix.
type gonumMatrix interface {
	Dims() (rows, columns int)
	At(row, column int) float64
}

func matrixOf(data any) *matrix {
	m := &matrix{}
	var err error
	if dense, ok := data.(gonumMatrix); ok {
		rows, columns := dense.Dims()
		for row := 0; row < rows && err == nil; row++ {
			err = m.add(columns, func(column int) reflect.Value { return reflect.ValueOf(dense.At(row, column)) })
		}
	} else {
		src := open("Heatmap", data)
		if !isListOfNumbers(src.Value) || src.KeyName == value.Key {
			refuse("Heatmap", errors.New("a matrix has rows that are lists of numbers; for other data, "+
				`name three fields, as in display.Heatmap(data, "Hour", "Path", "Millis")`))
		}
		must(src.Scan(source.All, func(row value.Row) error {
			if err := m.add(row.Value.Len(), row.Value.Index); err != nil {
				return fmt.Errorf("display.Heatmap: %w", err)
			}
			return nil
		}))
	}
	if err != nil {
		refuse("Heatmap", err)
	}
	return m
}

func isList(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }

func isListOfNumbers(t reflect.Type) bool { return isList(t) && value.MayBeNumber(t.Elem()) }

func (m *matrix) add(length int, at func(int) reflect.Value) error {
	m.columns = max(m.columns, length)
	if (len(m.rows)+1)*max(m.columns, 1) > largestMatrix {
		return errTooManyCells
	}
	row := make([]float64, length)
	for i := range row {
		n := m.reader.Read(at(i))
		m.unit, row[i] = m.unit.Join(n.Unit), n.X
		if m.unit == sketch.Other {
			return fmt.Errorf("row %d holds %q, which is not a number like the others",
				len(m.rows), text.Cut(value.Cell.String(at(i)), 40))
		}
		if n.Unit == sketch.Missing || !sketch.Finite(n.X) {
			row[i] = math.NaN()
			m.withoutNumber++
		}
	}
	m.rows = append(m.rows, row)
	return nil
}

func (m *matrix) plot() chart.Plot {
	p := chart.Plot{Kind: chart.Heatmap, Y: chart.Axis{Unit: m.unit}}
	for i, row := range m.rows {
		p.Grid.Rows = append(p.Grid.Rows, strconv.Itoa(i))
		padding := slices.Repeat([]float64{math.NaN()}, m.columns-len(row))
		p.Grid.Values = append(append(p.Grid.Values, row...), padding...)
	}
	for i := range m.columns {
		p.Grid.Columns = append(p.Grid.Columns, strconv.Itoa(i))
	}
	if m.withoutNumber > 0 {
		p.Notes = []string{english.Plural(m.withoutNumber, "missing, NaN or infinite value") + " left blank"}
	}
	if m.columns == 0 {
		return p
	}
	return shrunk(p)
}
