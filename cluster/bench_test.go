package cluster_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// sideBySide runs a compiled job on two cores of one host, and on one core of each of two hosts,
// in turns. It reports the ratio of the medians, and returns that of the two hosts.
func sideBySide(b *testing.B, m machine, prelude, cell string) time.Duration {
	needToolchain(b, "native")
	sessions := []*session{
		m.startSession(b, "-mode", "native", "-cores", "2"),
		m.startSession(b, "-mode", "native", "-cores", "1", "-local-peers", "1"),
	}
	sessions[0].run(prelude).want("")
	sessions[1].run(prelude).want("")
	want := sessions[0].run(cell).stdout // builds the program
	sessions[1].run(cell).want(want)
	var times [2][]time.Duration
	for b.Loop() {
		for i, s := range sessions {
			started := time.Now()
			s.run(cell).want(want)
			times[i] = append(times[i], time.Since(started))
		}
	}
	one, two := median(times[0]), median(times[1])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one.Seconds(), "s/one-host")
	b.ReportMetric(two.Seconds(), "s/two-hosts")
	b.ReportMetric(two.Seconds()/one.Seconds(), "two/one")
	return two
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func machineWithFile(b *testing.B, name, header string, lines int, line func(*rand.Rand) string) machine {
	m := newMachine(b)
	file, err := os.Create(filepath.Join(m.folder, name))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	fmt.Fprint(out, header)
	for range lines {
		fmt.Fprintln(out, line(random))
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return m
}

func BenchmarkKMeans(b *testing.B) {
	m := machineWithFile(b, "points.csv", "x,y\n", 2_000_000, func(r *rand.Rand) string {
		return fmt.Sprintf("%.4f,%.4f", 100*r.Float64(), 100*r.Float64())
	})
	sideBySide(b, m, `
		type Point struct{ X, Y float64 }
		type Assigned struct { Point; Centre int }
		type Centres [16]Point
		type Sums [16]struct{ X, Y, N float64 }
		func (c *Centres) assign(p Point) Assigned {
			nearest, least := 0, math.Inf(1)
			for i := range c {
				dx, dy := p.X-c[i].X, p.Y-c[i].Y
				if d := dx*dx + dy*dy; d < least {
					nearest, least = i, d
				}
			}
			return Assigned{p, nearest}
		}
		var centres Centres`, `
		for i := range centres {
			centres[i] = Point{float64(6 * i), float64(37 * i % 100)}
		}
		states, _ := renoir.CSV("points.csv", Point{}).Replay(20, centres,
			func(s *renoir.Stream, c *Centres) *renoir.Stream { return s.Map(func(p Point) Assigned { return c.assign(p) }) },
			func(d *Sums, a Assigned) { s := &d[a.Centre]; s.X += a.X; s.Y += a.Y; s.N++ },
			func(c *Centres, d Sums) {
				for i, s := range d {
					c[i] = Point{s.X / s.N, s.Y / s.N}
				}
			},
			func(*Centres) bool { return true },
			renoir.MergeDeltas(func(d *Sums, other Sums) {
				for i, s := range other {
					d[i].X += s.X; d[i].Y += s.Y; d[i].N += s.N
				}
			}))
		states.Last(&centres)
		fmt.Printf("%.4f\n", centres)`)
}

func BenchmarkWordCount(b *testing.B) {
	var words *rand.Zipf
	m := machineWithFile(b, "words.txt", "", 2_000_000, func(r *rand.Rand) (line string) {
		if words == nil {
			words = rand.NewZipf(r, 1.1, 1, 50_000)
		}
		for range 10 {
			line += fmt.Sprintf("w%x ", words.Uint64())
		}
		return line
	})
	sideBySide(b, m, "var counts map[string]int", `
		renoir.Lines("words.txt").FlatMap(strings.Fields).GroupByCount(func(w string) string { return w }).Collect(&counts)
		fmt.Println(len(counts), counts["w0"])`)
}

func BenchmarkEmptyRound(b *testing.B) {
	const rounds = 5000
	took := sideBySide(b, newMachine(b), "var last int", fmt.Sprintf(`
		states, _ := renoir.Range(0, 2).Replay(%d, 0,
			func(s *renoir.Stream, state *int) *renoir.Stream { return s.Map(func(n int) int { return n + *state%%2 }) },
			func(delta *int, n int) { *delta += n }, func(state *int, delta int) { *state += delta }, func(*int) bool { return true })
		states.Last(&last)
		last`, rounds))
	b.ReportMetric(float64(took.Microseconds())/rounds, "µs/round")
}

func BenchmarkShuffle(b *testing.B) {
	const elements, size = 40_000_000, 16
	took := sideBySide(b, newMachine(b), "type Pair struct{ Key, Value int }", fmt.Sprintf(
		"renoir.Range(0, %d).Map(func(n int) Pair { return Pair{n, n} }).Shuffle().Count()", elements))
	// The other half of the elements stays on its host.
	b.ReportMetric(elements/2*size/1e6/took.Seconds(), "MB/s-between-hosts")
}
