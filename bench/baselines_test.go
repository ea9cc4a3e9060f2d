package bench

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// onEachCore returns the result of each core's call.
func onEachCore[R any](work func(core, cores int) R) []R {
	results := make([]R, runtime.GOMAXPROCS(0))
	var wg sync.WaitGroup
	for core := range results {
		wg.Go(func() { results[core] = work(core, len(results)) })
	}
	wg.Wait()
	return results
}

// eachLine visits the lines that start in a core's share of a file.
func eachLine(path string, core, cores int, visit func(line []byte)) {
	file, err := os.Open(path)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	start, end := size*int64(core)/int64(cores), size*int64(core+1)/int64(cores)
	at := max(0, start-1) // what is read from there up to a line's end is the previous core's
	in := bufio.NewReaderSize(io.NewSectionReader(file, at, size), 1<<16)
	for at < end {
		line, err := in.ReadSlice('\n')
		if err != nil {
			panic(err)
		}
		if at >= start {
			visit(line[:len(line)-1])
		}
		at += int64(len(line))
	}
}

// readRows returns each core's rows of a CSV file with two columns of numbers.
func readRows[N any](path string, parse func(string) (N, error)) [][][2]N {
	return onEachCore(func(core, cores int) (rows [][2]N) {
		eachLine(path, core, cores, func(line []byte) {
			first, second, _ := strings.Cut(string(line), ",")
			a, err := parse(first)
			if b, _ := parse(second); err == nil { // otherwise it is the header
				rows = append(rows, [2]N{a, b})
			}
		})
		return rows
	})
}

func countWords(input string, _ int) string {
	total := map[string]int{}
	for _, counts := range onEachCore(func(core, cores int) map[string]int {
		counts := map[string]int{}
		eachLine(input, core, cores, func(line []byte) {
			for _, word := range strings.Fields(string(line)) {
				counts[word]++
			}
		})
		return counts
	}) {
		for word, n := range counts {
			total[word] += n
		}
	}
	squares := 0
	for _, n := range total {
		squares += n * n
	}
	return fmt.Sprint(len(total), squares)
}

func closest(p [2]float64, centres [][2]float64) (index int) {
	shortest := math.MaxFloat64
	for i, c := range centres {
		if d := (p[0]-c[0])*(p[0]-c[0]) + (p[1]-c[1])*(p[1]-c[1]); d < shortest {
			index, shortest = i, d
		}
	}
	return index
}

func clusterPoints(input string, _ int) string {
	const clusters = 16
	type sums [clusters]struct{ x, y, n float64 }
	points := readRows(input, func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })
	var centres [][2]float64
	for i := range clusters {
		centres = append(centres, [2]float64{float64(i%4)*7.01 + 3, float64(i/4)*7.02 + 3})
	}
	for range 20 {
		parts := onEachCore(func(core, _ int) (s sums) {
			for _, p := range points[core] {
				sum := &s[closest(p, centres)]
				sum.x, sum.y, sum.n = sum.x+p[0], sum.y+p[1], sum.n+1
			}
			return s
		})
		for i := range centres {
			var x, y, n float64
			for _, s := range parts {
				x, y, n = x+s[i].x, y+s[i].y, n+s[i].n
			}
			if n > 0 {
				centres[i] = [2]float64{x / n, y / n}
			}
		}
	}
	return fmt.Sprintf("%.2f", centres)
}

// rankPages uses dense arrays, where the cell has a join.
func rankPages(input string, pages int) string {
	links := readRows(input, strconv.Atoi)
	degrees := make([]float64, pages)
	for _, part := range links {
		for _, link := range part {
			degrees[link[0]]++
		}
	}
	ranks := slices.Repeat([]float64{1}, pages)
	for range 10 {
		parts := onEachCore(func(core, _ int) []float64 {
			received := make([]float64, pages)
			for _, link := range links[core] {
				received[link[1]] += 0.85 * ranks[link[0]] / degrees[link[0]]
			}
			return received
		})
		for page := range ranks {
			ranks[page] = 0.15
			for _, received := range parts {
				ranks[page] += received[page]
			}
		}
	}
	return fmt.Sprintf("%.4f", slices.Max(ranks))
}

func chainLength(n int) (length int) {
	for ; n > 1; length++ {
		if n&1 == 0 {
			n >>= 1
		} else {
			n = 3*n + 1
		}
	}
	return length
}

func longestChain(_ string, size int) string {
	return fmt.Sprint(slices.Max(onEachCore(func(core, cores int) (longest int) {
		for n := size * core / cores; n < size*(core+1)/cores; n++ {
			longest = max(longest, chainLength(n))
		}
		return longest
	})))
}

func runRounds(_ string, rounds int) string {
	const elements = 4
	state := 0
	for range rounds {
		for _, delta := range onEachCore(func(core, cores int) (delta int) {
			for n := elements * core / cores; n < elements*(core+1)/cores; n++ {
				delta += (n + state) % 3
			}
			return delta
		}) {
			state += delta
		}
	}
	return fmt.Sprint(state)
}
