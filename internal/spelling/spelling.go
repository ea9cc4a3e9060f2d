// Package spelling finds what a mistyped name may have meant.
package spelling

import (
	"slices"
	"strings"
)

// Nearest returns the names at the least edit distance from typed, whatever their case.
// A short word is allowed fewer edits, or it would be near to anything.
func Nearest(typed string, names []string) []string {
	const lettersPerEdit, mostEdits = 4, 2
	word := []rune(strings.ToLower(typed))
	fewest := min((len(word)+1)/lettersPerEdit, mostEdits)
	var best []string
	for _, name := range names {
		switch n := editDistance(word, []rune(strings.ToLower(name))); {
		case name == typed:
		case n < fewest:
			fewest, best = n, []string{name}
		case n == fewest:
			best = append(best, name)
		}
	}
	slices.Sort(best)
	return slices.Compact(best)
}

// editDistance counts the letters to add, drop, change or swap with a neighbour to make b of a.
func editDistance(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(above[j], above[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
