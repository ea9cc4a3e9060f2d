package display_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/display"
	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/engine/renoir"
	"github.com/renoir-go/renoir/internal/view"
)

// statesOf returns a loop whose state after each round is what a function says.
func statesOf[S any](rounds int, at func(round int) S) *renoir.Loop {
	round := 0
	states, _ := renoir.Range(0, 1).Replay(rounds, at(0),
		func(s *renoir.Stream, _ *S) *renoir.Stream { return s },
		func(*int, int) {},
		func(*S, int) {},
		func(state *S) bool { round++; *state = at(round); return true },
	)
	return states.Loop()
}

func lacks(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Errorf("%q in:\n%s", part, got)
		}
	}
}

func TestOptionsLeaveAChartAsItWas(t *testing.T) {
	birds := penguins(30)
	line, histogram := display.Line(birds, "Bill.X", "Mass"), display.Histogram(birds, "Mass")
	before := line.String() + histogram.String()
	for i, changed := range []*display.Chart{
		line.Title("t"), line.LogY(), line.LogX(), line.XLabel("x"), line.YLabel("y"), line.Size(400, 200),
		line.Mark(40, "m"), line.By("Species"), line.Overlay(line), histogram.Bins(3), histogram.LogX(),
	} {
		if changed.String() == line.String() || changed.String() == histogram.String() {
			t.Errorf("option %d does nothing", i)
		}
	}
	if after := line.String() + histogram.String(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestAGroupKeepsItsColourAcrossFrames(t *testing.T) {
	openEngine(t)
	type member struct{ X, Cluster int }
	base := display.Scatter([]member{{0, 1}, {9, 2}}, "X", "X", "Cluster")
	stepper := shown(t, display.Frames(doubling(3, always).Loop(), func(round, _ int) *display.Chart {
		members := []member{{1, 1}, {2, 2}, {3, 0}}[:min(round+1, 3)]
		return display.Scatter(members, "X", "X", "Cluster")
	})).(view.Stepper)
	contains(t, plain(stepper.Frame(0)), "+ Cluster 1   * Cluster 2")
	contains(t, plain(stepper.Frame(2)), "o Cluster 0   + Cluster 1   * Cluster 2")

	centres := display.Frames(doubling(3, always).Loop(), func(_, state int) *display.Chart {
		return base.Overlay(display.Scatter([]int{state}, "Value", "Value"))
	}).String()
	if crosses := strings.Count(centres, "X") - 2; crosses != 1 { // both axes are called X
		t.Errorf("%d centres in the last frame:\n%s", crosses, centres)
	}
}

func TestOverlayNamesBothLinesOnOneScale(t *testing.T) {
	a, b := display.Line([]int{1, 10}, "Index", "Value"), display.Line([]int{5, 1000}, "Index", "Value")
	contains(t, a.Title("a").Overlay(b.Title("b").LogY()).String(), "o a   + b", "(log scale)")
	contains(t, a.LogY().Title("both").Overlay(b).String(), "both\n(log scale)", "o Value   + Value (2)")
}

func TestOnlyADivergingCurveIsCut(t *testing.T) {
	openEngine(t)
	slow := statesOf(30, func(round int) float64 { return -0.001 * float64(round) })
	settles := statesOf(30, func(round int) float64 { return -2 + 1.999*math.Pow(0.5, float64(round-1)) })
	diverges := statesOf(30, func(round int) float64 { return -0.001 * math.Pow(2, float64(round)) })
	settlesLate := statesOf(40, func(round int) float64 { return -2 / (1 + 2000*math.Exp(-float64(round)/4.5)) })
	lacks(t, display.Compare(slow, settles).String(), "runs away")
	lacks(t, display.Compare(slow, settlesLate).String(), "runs away")
	contains(t, display.Compare(slow, settles, diverges).String(), `the curve of "loop 3" is cut off`)
}

func TestWeightsWithoutACurveAreWatched(t *testing.T) {
	openEngine(t)
	type model struct{ W []float64 }
	loop := statesOf(6, func(round int) model {
		m := model{make([]float64, 20)}
		m.W[17] = math.Pow(1e100, float64(round))
		return m
	})
	for _, v := range []any{loop, display.Compare(loop)} {
		contains(t, plain(shown(t, v)), "W is first NaN or infinite in round 4", "no curve for W")
	}
	contains(t, display.Compare(loop).Only("W[17]").String(), "W[17] (log scale)")
	contains(t, display.Line(loop, "Round", "W[17]").String(), "3 NaN or infinite values skipped")
}

func TestALongLineBreaksOnlyAtAWideGap(t *testing.T) {
	values := make([]float64, 50_000)
	for i := range values {
		if i%7 == 3 || i > 20_000 && i < 30_000 {
			values[i] = math.NaN()
		}
	}
	svg := pictures(t, shown(t, display.Line(values, "Index", "Value")).HTML())[0]
	if strokes := strings.Count(svg, "stroke-width:1.4"); strokes != 2 {
		t.Errorf("%d strokes, want one on each side of the gap", strokes)
	}
}

func TestHistogramsPutValuesInTheirBins(t *testing.T) {
	var narrow []float32
	var wide []float64
	for i := 1; i <= 10; i++ {
		narrow, wide = append(narrow, float32(i)/10), append(wide, float64(i)/10)
	}
	for _, option := range []func(*display.Chart) *display.Chart{
		func(c *display.Chart) *display.Chart { return c },
		func(c *display.Chart) *display.Chart { return c.Bins(9) },
	} {
		got := option(display.Histogram(narrow, "Value")).String()
		want := option(display.Histogram(wide, "Value")).String()
		if got != want || strings.Contains(got, "  0\n") {
			t.Errorf("float32 gives\n%s\nand float64\n%s", got, want)
		}
	}

	svg := pictures(t, shown(t, display.Histogram([]int{2007, 2008, 2009}, "Value")).HTML())[0]
	edges := barEdges(svg)
	var label float64
	_, _ = fmt.Sscan(regexp.MustCompile(`<text x="([\d.]+)"[^>]*>2008<`).FindStringSubmatch(svg)[1], &label)
	if len(edges) != 6 || label < edges[2] || label > edges[3] || label-edges[2] < 30 {
		t.Errorf("the label 2008 starts at %v, among bars with edges %v", label, edges)
	}
}

// barEdges returns the left and the right edge of each upright bar.
func barEdges(svg string) (edges []float64) {
	for _, bar := range regexp.MustCompile(`M([\d.]+),[\d.]+L([\d.]+),.*fill:#3B8EDE`).FindAllStringSubmatch(svg, -1) {
		var left, right float64
		_, _ = fmt.Sscan(bar[1]+" "+bar[2], &left, &right)
		edges = append(edges, left, right)
	}
	return edges
}

func TestANarrowBinCanBeSeen(t *testing.T) {
	for _, c := range []*display.Chart{
		display.Histogram([]int64{math.MaxInt64, math.MaxInt64 - 1}, "Value"),
		display.Histogram([]int{1, 1}, "Value").Mark(1e6, "far"),
	} {
		if edges := barEdges(pictures(t, shown(t, c).HTML())[0]); len(edges) != 2 || edges[1]-edges[0] < 0.5 {
			t.Errorf("the bars have the edges %v", edges)
		}
	}
}

func TestBinsAreNamedByTheirTrueEdges(t *testing.T) {
	contains(t, display.Histogram([]float64{1.5, 3.5}, "Value").Bins(2).String(), "1.5 – 2.5", "2.5 – 3.5")
	contains(t, display.Histogram([]float64{1.5, 1000.5}, "Value").Bins(2).String(), "1.5 – 501.0", "501.0 – 1000.5")
	contains(t, display.Histogram([]int{1, 54, 90}, "Value").Bins(5).String(), "36.6 – 54.4  1")
}

func TestLongLabelsCanBeToldApart(t *testing.T) {
	start := strings.Repeat("/api/v2/customers", 5)
	rows := []sale{{start + "/orders" + start, start + "/a", 1}, {start + "/refunds" + start, start + "/b", 2}}
	for _, c := range []*display.Chart{
		display.Bar(rows, "Quarter", "Sum"), display.Line(rows, "Sum", "Sum").By("Quarter"),
		display.Heatmap(rows, "Shop", "Quarter", "Sum"),
	} {
		contains(t, c.String(), "orders", "refunds")
		contains(t, pictures(t, shown(t, c).HTML())[0], "orders", "refunds")
	}
}

func TestATimeAxisSaysTheDateAndZone(t *testing.T) {
	zone := time.FixedZone("CET", 3600)
	nine := time.Date(2025, 3, 1, 9, 0, 0, 0, zone)
	c := display.Line([]time.Time{nine, nine.Add(time.Hour)}, "Value", "Index")
	contains(t, c.String(), "09:30", "(2025-03-01, CET)")
	contains(t, pictures(t, shown(t, c).HTML())[0], "09:30", "(2025-03-01, CET)")
	// The same hour in another zone lies on the same stretch of the axis.
	utc := display.Line([]time.Time{nine.UTC(), nine.UTC().Add(time.Hour)}, "Value", "Index")
	lacks(t, c.Overlay(utc).String(), "08:")
}

func TestAHeatmapOfTimesSaysTheZone(t *testing.T) {
	for _, zone := range []*time.Location{time.UTC, time.FixedZone("CEST", 7200)} {
		nine := time.Date(2025, 6, 1, 9, 0, 0, 0, zone)
		c := display.Heatmap([]time.Time{nine, nine.Add(time.Hour)}, "Value", "Index", "Index")
		contains(t, c.String(), "2025-06-01 10:00 "+zone.String())
		contains(t, pictures(t, shown(t, c).HTML())[0], "2025-06-01 10:00 "+zone.String())
	}
}

func TestBarsShowTheirValues(t *testing.T) {
	contains(t, pictures(t, shown(t, display.Bar([]float64{1234, -56.5}, "Index", "Value")).HTML())[0],
		">1234<", ">-56.5<")
}

func TestDescribeTakesTextAsTheReaderDoes(t *testing.T) {
	openEngine(t)
	path := filepath.Join(t.TempDir(), "towns.csv")
	text := "homes;share;id\n850;0,25;9007199254740993001\n1.250;#N/A;9007199254740993000\n12.900;0,75;9007199254740993002\n"
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, options := range [][]renoir.Option{{renoir.DecimalComma}, nil} { // the shares show the mark
		contains(t, timeless(display.Describe(renoir.CSV(path, map[string]string{}, options...)).String()),
			"homes string 3 0 850 5000 12900 6844.52 1050 1250 7075", "share string 2 1 0.25 0.5 0.75",
			"id string 3 0 9007199254740993000 9.0072e+18 9007199254740993002")
	}
}

func TestEstimatesAreMarked(t *testing.T) {
	lacks(t, display.Describe(make([]int, 30_000)).String(), "≈")
	contains(t, display.Describe(make([]int, 30_001)).String(), "≈0", "≈ marks an estimate")
}

func TestSaveIsNotShownAsWell(t *testing.T) {
	openEngine(t)
	r := record(t)
	saved := display.Bar([]int{1}, "Index", "Value").Save(filepath.Join(t.TempDir(), "a.svg"))
	present.ShowResult(saved)
	if r.calls() != "" {
		t.Errorf("got %s", r.calls())
	}
	display.Show(saved)
	present.ShowResult(saved.Title("more"))
	if r.calls() != "show result" {
		t.Errorf("got %s", r.calls())
	}
}

func TestALimitShowsAllItsRows(t *testing.T) {
	openEngine(t)
	contains(t, plain(shown(t, renoir.Range(0, 999).Limit(200))), "199\n200 rows")
	contains(t, plain(shown(t, renoir.Range(0, 999).Limit(201))), "199\nfirst 200 rows; there are more")
}

func TestByRefusesDataThatIsGone(t *testing.T) {
	openEngine(t)
	numbers := make(chan int, 1)
	numbers <- 1
	close(numbers)
	contains(t, failure(func() { display.Histogram(renoir.Chan(numbers), "Value").By("Value") }), "Collect it first")
}

func TestImagesAreShownAsPixels(t *testing.T) {
	red := image.NewRGBA(image.Rect(5, 5, 7, 7))
	red.Set(5, 5, color.RGBA{R: 0xff, A: 0xff})
	one, two := shown(t, red), shown(t, []image.Image{red, red})
	red.Set(5, 5, color.Black) // what was shown stays
	for copies, item := range map[int]view.Item{1: one, 2: two} {
		checkItem(t, "image", item)
		data, _ := base64.StdEncoding.DecodeString(view.Outputs(item)[0]["image/png"])
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		var row []bool
		for x := range picture.Bounds().Dx() {
			r, _, _, _ := picture.At(x, picture.Bounds().Dy()/4).RGBA()
			row = append(row, r > 0x8000)
		}
		if got := len(slices.Compact(row)) / 2; got != copies {
			t.Errorf("%d red squares side by side, want %d", got, copies)
		}
	}
	contains(t, plain(shown(t, image.Rect(0, 0, 2, 2))), "(0,0)-(2,2)")
}

func TestTextThatTheFontLacksIsLeftToTheBrowser(t *testing.T) {
	for label, want := range map[string]int{"Émile": 2, "帝企鹅": 4} {
		output := view.Outputs(shown(t, display.Bar(map[string]int{label: 1}, "Key", "Value")))[0]
		if len(output) != want || output["image/png"] == "" ||
			want > 2 && !strings.Contains(output["image/svg+xml"], label) {
			t.Errorf("%s has %d renderings, want %d", label, len(output), want)
		}
	}
}
