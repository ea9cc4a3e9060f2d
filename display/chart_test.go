package display_test

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/display"
)

type sale struct {
	Quarter, Shop string
	Sum           int
}

func TestCharts(t *testing.T) {
	tr := newTranscript(t, "charts")
	type step struct {
		Loss float64
		W    []float64
		Took time.Duration
	}
	var steps []step
	for i := range 30 {
		x := float64(i)
		steps = append(steps, step{1 / (1 + x*x*x), []float64{x / 10, 2 - x/20}, time.Duration(i) * 10 * time.Second})
	}
	birds := penguins(60)
	tr.show("line", display.Line(steps, "Index", "Loss").Title("Training").LogY())
	tr.show("two lines over durations", display.Line(steps, "Took", "W[0]", "W[1]"))
	tr.show("line over times", display.Line(birds[:8], "Seen", "mass"))
	tr.show("scatter",
		display.Scatter(birds, "Bill.X", "Bill.Y", "Species").Overlay(display.Scatter([]point{{43, 19}}, "X", "Y")))
	tr.show("scatter by a number", display.Scatter(birds, "Bill.X", "Bill.Y", "Mass"))
	tr.show("bars", display.Bar(map[string]float64{"up": 10, "down": -2.5, "帝企鹅": 4, "none": 0}, "Key", "Value"))
	tr.show("repeated labels", display.Bar(birds[:5], "Species", "Mass"))
	tr.show("histogram", display.Histogram(birds, "Mass"))
	tr.show("histogram of a few integers", display.Histogram([]int{1, 2, 2, 4}, "Value"))
	tr.show("histogram of whole floats", display.Histogram([]float64{1, 2, 2, 4}, "Value"))
	tr.show("histogram of fractions", display.Histogram([]float64{0.1, 0.3, 0.35, 0.9}, "Value"))
	tr.show("text from a file", display.Line([]map[string]string{
		{"month": "2020-01", "unit price": "1.5"},
		{"month": "2020-03", "unit price": "NA"}, {"month": "2021-06", "unit price": "3"},
	}, "month", "unit price"))
	tr.show("a gap", display.Line([]float64{1, 2, 3, math.NaN(), math.NaN(), 3, 2, 1}, "Index", "Value").Size(320, 120))
	tr.show("lines by group",
		display.Line(birds, "Seen", "Bill.X").By("Species").Mark(birds[20].Seen, "storm").YLabel("mm"))
	tr.show("bars by group",
		display.Bar([]sale{{"Q1", "north", 5}, {"Q1", "south", 3}, {"Q2", "south", 8}}, "Quarter", "Sum").By("Shop"))
	tr.show("histograms by group", display.Histogram(birds, "Mass").By("Species").Mark(4000, "heavy"))
	tr.show("four bins", display.Histogram([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 10}, "Value").Bins(4))
	tr.show("bins that grow", display.Histogram([]float64{0, 1, 3, 10, 10, 2e5}, "Value").LogX())
	tr.show("a matrix", display.Heatmap([][]float64{{1, -0.25}, {-0.25, 1}, {math.NaN()}}))
	tr.show("a pivot table",
		display.Heatmap([]sale{{"Q2", "north", 5}, {"Q1", "south", 3}, {"Q1", "south", 8}}, "Quarter", "Shop", "Sum"))
	tr.show("images", display.Image([][]int{{0, 1, 2, 3}, {4, 4, 0, 0}}, 2))
	tr.show("no data", display.Line([]point{}, "X", "Y"))
	tr.show("not finite", display.Bar([]float64{math.NaN(), 1, math.Inf(1), -1}, "Index", "Value").LogY())
}

func TestAnyNumbersDraw(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	for _, values := range [][]float64{
		{}, {0}, {5, 5}, {-1}, {math.NaN()}, {math.Inf(1), math.Inf(-1), 2},
		{huge}, {-huge, huge}, {tiny}, {tiny, huge},
		{-tiny, 0, 2 * tiny}, {1, 1 + 0x1p-52}, {1e15, 1e15 + 1}, {1e-20, 3e-20},
	} {
		for _, c := range []*display.Chart{
			display.Line(values, "Value", "Value"), display.Scatter(values, "Value", "Value", "Value"),
			display.Bar(values, "Index", "Value"), display.Histogram(values, "Value"),
			display.Histogram(values, "Value").LogX(), display.Histogram(values, "Value").Bins(3),
			display.Line(values, "Value", "Index").LogX().Mark(1, "one"), display.Heatmap([][]float64{values}),
		} {
			checkItem(t, fmt.Sprint(values), shown(t, c))
			checkItem(t, fmt.Sprint("log of ", values), shown(t, c.LogY()))
		}
		checkItem(t, fmt.Sprint("image of ", values), shown(t, display.Image(values, 1)))
	}
	for _, times := range [][]time.Time{{{}}, {{}, time.Unix(1e12, 0)}, {time.Unix(5, 0), time.Unix(5, 1e6)}} {
		checkItem(t, "times", shown(t, display.Line(times, "Value", "Index")))
		checkItem(t, "times", shown(t, display.Histogram(times, "Value")))
	}
	checkItem(t, "zero chart", shown(t, new(display.Chart)))
}

func TestAMillionPointsGiveASmallChart(t *testing.T) {
	points := make([]point, 1_000_000)
	for i := range points {
		points[i] = point{float64(i), float64(i * i % 1009)}
	}
	for says, c := range map[string]*display.Chart{
		"of 1,000,000 points drawn":             display.Line(points, "X", "Y"),
		"a sample of 5,000 of 1,000,000 points": display.Scatter(points, "X", "Y", "Y"),
		"the longest 40 of 1,000,000 bars":      display.Bar(points, "X", "Y"),
		"0 – 49,999":                            display.Histogram(points, "X"),
	} {
		item := shown(t, c)
		contains(t, plain(item), says)
		if size := len(item.HTML()); size > 150_000 {
			t.Errorf("%s: %d bytes of HTML", says, size)
		}
	}
}

func TestChartsRefuseWhatTheyCannotDraw(t *testing.T) {
	birds, file := penguins(3), []map[string]string{{"a": "1", "b": "2"}, {"a": "x", "b": "2020-01-01"}}
	for want, f := range map[string]func(){
		`display.Line: the data must be a stream, a slice or a map; this is of type int`: func() {
			display.Line(3, "X", "Y")
		},
		`display.Describe: the data must be a stream, a slice or a map; this is nil`: func() { display.Describe(nil) },
		`display.Watch: it takes a stream; this is of type []int`: func() {
			display.Watch([]int{1})
		},
		`has no field "Weight"; there is Index, Species, Mass, Bill.X, Bill.Y, Seen`: func() {
			display.Histogram(birds, "Weight")
		},
		`Bill must be a number or a time; it is of type display_test.point; name one`: func() {
			display.Scatter(birds, "Bill", "Mass")
		},
		`name one element, as in "Value[0]"`: func() {
			display.Histogram([][]int{}, "Value")
		},
		`it needs a field for y too`: func() {
			display.Line(birds, "Mass")
		},
		`display.Line: Species holds "Adelie", which is not a number or a time`: func() {
			display.Line(birds, "Species", "Mass")
		},
		`b holds "2020-01-01", which is not of the same kind`: func() {
			display.Histogram(file, "b")
		},
		`no element has "c"; the first has a, b`: func() {
			display.Bar(file, "a", "c")
		},
		`both charts must come from Line or Scatter`: func() {
			display.Histogram(birds, "Mass").Overlay(nil)
		},
		`Chart.By: display_test.penguin has no field "Kind"`: func() {
			display.Histogram(birds, "Mass").By("Kind")
		},
		`Chart.By: Index has more than 200 values`: func() {
			display.Line(make([]int, 201), "Index", "Value").By("Index")
		},
		`Chart.Bins: it is for Histogram`: func() {
			display.Bar(birds, "Species", "Mass").Bins(3)
		},
		`Chart.Bins: it takes a count from 1 to 1000, not 0`: func() {
			display.Histogram(birds, "Mass").Bins(0)
		},
		`Chart.Size: it takes pixels, from 100 to 4000, not 8 by 6`: func() {
			display.Histogram(birds, "Mass").Size(8, 6)
		},
		`Chart.Mark: x must be a time, as on the chart's axis; this is 3`: func() {
			display.Line(birds, "Seen", "Mass").Mark(3, "")
		},
		`Chart.Only: it is for Compare`: func() {
			display.Histogram(birds, "Mass").Only("Mass")
		},
		`Heatmap: a matrix has rows that are lists of numbers`: func() { display.Heatmap(birds) },
		`Heatmap: it takes a matrix alone, or data and the three fields`: func() {
			display.Heatmap(birds, "Species")
		},
		`Image: 3 values do not make whole rows of 2`: func() {
			display.Image([]int{1, 2, 3}, 2)
		},
		`must end in .svg or .png; this is "chart.pdf"`: func() {
			display.Histogram(birds, "Mass").Save("chart.pdf")
		},
	} {
		contains(t, failure(f), want)
	}
}

func TestSave(t *testing.T) {
	dir := t.TempDir()
	c := display.Scatter(penguins(30), "Bill.X", "Mass", "Species").Title("Birds & bills")
	read := func(name string) []byte {
		c.Save(filepath.Join(dir, name))
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	svg := string(read("chart.svg"))
	checkSVG(t, "file", svg)
	contains(t, svg, "Birds &amp; bills", "Gentoo", "missing values skipped: 2 of Mass")

	picture, err := png.Decode(bytes.NewReader(read("chart.PNG")))
	if err != nil {
		t.Fatal(err)
	}
	coloured := 0
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, _, b, _ := picture.At(x, y).RGBA(); r != b {
				coloured++
			}
		}
	}
	if coloured < 28*50 {
		t.Errorf("28 points colour only %d pixels", coloured)
	}

	blocked := filepath.Join(dir, "chart.svg", "chart.svg")
	message := failure(func() { c.Save(blocked) })
	entries, _ := os.ReadDir(dir)
	if len(entries) != 2 || !strings.Contains(message, "cannot write "+blocked) || strings.Contains(message, ".tmp") {
		t.Errorf("got %q, and the folder holds %v", message, entries)
	}
}

func TestSaveMakesLocalFolders(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	c := display.Bar([]int{1}, "Index", "Value")
	c.Save("~/report/charts/a.svg")
	if _, err := os.Stat("report/charts/a.svg"); err != nil {
		t.Error(err)
	}
	message := failure(func() { c.Save("s3://bucket/a.svg") })
	if entries, _ := os.ReadDir(home); len(entries) != 1 || !strings.Contains(message, "only a local file") {
		t.Errorf("got %q, and the folder holds %v", message, entries)
	}
}
