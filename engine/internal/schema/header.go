package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/lazy"
)

// A verdict says what the row is that the reader has taken for a header.
type verdict uint8

const (
	isHeader verdict = iota
	isUncertain
	isData
	isComment
)

type header struct {
	verdict verdict
	names   []string // that a comment gives the columns
}

// A look is what a cell appears to be.
type look uint8

const (
	looksMissing look = iota
	looksText
	looksCode // text that starts with a digit, such as an address
	looksNumber
	looksDate
	looksBool
)

func lookOf(cell string) look {
	_, _, isNumber := scalar.MarkOf([]byte(cell))
	_, _, isDate := scalar.OrderOf([]byte(cell))
	switch {
	case scalar.IsMissing([]byte(cell)) || scalar.AdviseMissing([]byte(cell)) != "" && cell != "#" && cell != "%":
		return looksMissing
	case isNumber:
		return looksNumber
	case isDate:
		return looksDate
	case strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false"):
		return looksBool
	case '0' <= cell[0] && cell[0] <= '9':
		return looksCode
	}
	return looksText
}

// usualLook returns how most of a column's cells look.
func usualLook(cells []string) look {
	var counts [looksBool + 1]int
	for _, cell := range cells {
		counts[lookOf(cell)]++
	}
	counts[looksMissing] = 0
	return look(slices.Index(counts[:], slices.Max(counts[:])))
}

// headerOf takes the first row for data if it looks like the rows below it in every column that is not text.
func headerOf(t *table) header {
	var headings, alike []string
	for _, column := range t.first.Columns {
		headings = append(headings, column.Heading)
	}
	if h, ok := asComment(headings); ok {
		return h
	}
	repeats, areYears, hasFractions := false, true, false
	for i, heading := range headings {
		var cells []string
		for _, row := range t.top {
			if !slices.Equal(row, headings) { // as in files that were joined
				cells = append(cells, row[i])
			}
		}
		switch own, usual := lookOf(heading), usualLook(cells); {
		case own == looksMissing:
		case own == looksText && usual <= looksText:
			repeats = repeats || slices.Contains(cells, heading)
		case own == usual || usual == looksMissing || own == looksNumber && usual == looksCode:
			alike = append(alike, heading)
			areYears = areYears && isYear(heading) && len(cells) > 0 && !mostly(cells, isYear)
			hasFractions = hasFractions || mostly(cells, func(cell string) bool { return strings.Contains(cell, ".") })
		case usual != looksText:
			return header{verdict: isHeader}
		}
	}
	switch {
	case len(alike) == 0 && !repeats:
		return header{verdict: isUncertain}
	case len(alike) > 0 && areYears, countsUp(alike) && (hasFractions || lookOf(headings[0]) <= looksText):
		return header{verdict: isUncertain}
	}
	return header{verdict: isData}
}

func mostly(cells []string, holds func(string) bool) bool {
	return 2*len(slices.DeleteFunc(slices.Clone(cells), holds)) < len(cells)
}

func isYear(cell string) bool {
	return len(cell) == 4 && "1900" <= cell && cell <= "2100" && numberType(cell) == "int"
}

// countsUp reports whether headings are 0, 1, 2 and so on, as pandas numbers columns, or the same from 1.
func countsUp(headings []string) bool {
	if len(headings) < 3 {
		return false
	}
	first, _ := strconv.Atoi(headings[0])
	for i, heading := range headings {
		if heading != strconv.Itoa(first+i) {
			return false
		}
	}
	return first <= 1
}

var word = lazy.Regexp(`^[\pL_][\pL\d_.-]*$`)

// asComment recognises a comment that happens to have a cell for each column. It may name them.
func asComment(headings []string) (header, bool) {
	first, ok := strings.CutPrefix(headings[0], "# ")
	if !ok || strings.HasPrefix(first, "of ") { // as in "# of visits"
		return header{}, false
	}
	names := append([]string{first}, headings[1:]...)
	if slices.ContainsFunc(names, func(name string) bool { return !word().MatchString(name) }) {
		names = nil
	}
	return header{isComment, names}, true
}
