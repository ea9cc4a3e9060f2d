package sketch

import (
	"cmp"
	"math"
	"slices"
)

// MostBars is the number of bars that a sketch keeps.
const MostBars = 120

// A Bar is a number with its label, and perhaps its group.
type Bar struct {
	Labels   []any
	Length   float64
	identity string // of the labels
}

// Longest keeps bars in their order while they are few, and then the longest.
type Longest struct {
	Count    int64
	bars     []Bar
	shortest *Bar // that made it through the last trim
}

func longestFirst(a, b Bar) int {
	return cmp.Or(cmp.Compare(math.Abs(b.Length), math.Abs(a.Length)), cmp.Compare(a.identity, b.identity))
}

func (l *Longest) add(length float64, identity func() []byte, labels func() []any) {
	l.Count++
	if l.shortest != nil && math.Abs(length) < math.Abs(l.shortest.Length) {
		return
	}
	b := Bar{Length: length, identity: string(identity())}
	if l.shortest != nil && longestFirst(b, *l.shortest) >= 0 {
		return
	}
	b.Labels = labels()
	l.bars = append(l.bars, b)
	if len(l.bars) == 4*MostBars {
		l.bars = l.Bars(MostBars)
		l.shortest = new(l.bars[MostBars-1])
	}
}

func (l *Longest) merge(other *Longest) {
	l.Count += other.Count
	l.bars = append(l.bars, other.bars...)
}

// Bars returns all the bars in their order or, if there are more than n, the n longest.
func (l *Longest) Bars(n int) []Bar {
	bars := slices.Clone(l.bars)
	if l.Count <= int64(n) {
		return bars
	}
	slices.SortFunc(bars, longestFirst)
	return bars[:n]
}
