package schema

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/lazy"
)

// The types that text may have, besides those that Go names in a word.
const (
	timeName   = "time.Time"
	numberName = "json.Number"
	// longInt is an int that a float64 would round, and hugeInt one that needs a uint64.
	longInt = "long int"
	hugeInt = "uint64"
)

// join returns a type that keeps the values of two others, or "" if there is none.
func join(a, b string) string {
	either := func(x, y string) bool { return a == x && b == y || a == y && b == x }
	switch {
	case a == "" || a == b:
		return b
	case either("int", "float64"):
		return "float64"
	case either("int", longInt):
		return longInt
	case either(timeName, "string"):
		return "string"
	}
	return ""
}

var plainNumber = lazy.Regexp(`^[-+]?(0|[1-9]\d*)?(\.\d*)?([eE][-+]?\d+)?$`)

// numberType returns the type that keeps a plainly written number, or "" for other text, codes such as 007 among it.
func numberType(text string) string {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		digits := strings.TrimLeft(text, "+-")
		switch {
		case len(digits) > 1 && digits[0] == '0', text[0] == '+' && len(digits) > 6: // or a telephone number
			return ""
		case n > 1<<53 || n < -1<<53:
			return longInt
		}
		return "int"
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !plainNumber().MatchString(text) || !strings.ContainsAny(text, ".eE") {
		return ""
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	digits := strings.Trim(strings.Replace(mantissa, ".", "", 1), "+-0")
	if len(digits) <= 15 && (x != 0 || digits == "") {
		return "float64"
	}
	// Seventeen digits may be a float's own, which it would print again.
	for _, precision := range []int{-1, len(digits) - 1} {
		printed, _, _ := strings.Cut(strconv.FormatFloat(x, 'e', precision, 64), "e")
		if strings.Trim(strings.Replace(printed, ".", "", 1), "-0") == digits {
			return "float64"
		}
	}
	return ""
}

// versionLike matches what could be a date with dots and a short year, but seldom is.
var versionLike = lazy.Regexp(`^\d+\.\d+\.\d\d$`)

// dateOrder is scalar.OrderOf for dates that exist.
func dateOrder(text string) (order scalar.Order, ambiguous, isDate bool) {
	order, ambiguous, isDate = scalar.OrderOf([]byte(text))
	if !isDate || versionLike().MatchString(text) || strings.Trim(text, "0123456789") == "" {
		return scalar.UnknownOrder, false, false
	}
	var t time.Time
	parser := scalar.NewParser(reflect.TypeOf(t), scalar.Notation{Order: max(order, scalar.DayFirst)}, nil)
	return order, ambiguous, parser.Parse(unsafe.Pointer(&t), []byte(text)) == nil
}

// conventions are the readings that some values have shown.
type conventions struct{ point, comma, dayFirst, monthFirst bool }

func (c conventions) with(other conventions) conventions {
	return conventions{
		c.point || other.point, c.comma || other.comma, c.dayFirst || other.dayFirst, c.monthFirst || other.monthFirst,
	}
}

// A guess is the Sketch of a column of text, and what its values leave open.
type guess struct {
	rowtype.Sketch
	shown               conventions
	openMark, openOrder bool
	marks               []string // of missing values, other than the empty cell
	files               int      // that have the column
	absent              bool     // from others
}

// A columnSet holds columns in the order in which they were met.
type columnSet struct {
	list   []*guess
	byName map[string]*guess
}

func (s *columnSet) named(name string) *guess {
	if s.byName == nil {
		s.byName = map[string]*guess{}
	}
	if s.byName[name] == nil {
		s.byName[name] = &guess{Sketch: rowtype.Sketch{Name: name}}
		s.list = append(s.list, s.byName[name])
	}
	return s.byName[name]
}

func (g *guess) observe(cell, separator string) {
	text := strings.TrimSpace(cell)
	if !scalar.IsMissing([]byte(text)) {
		g.observeValue(text, separator)
		return
	}
	g.Nullable = true
	// These are the spellings that pandas counts as missing; "Na" is sodium.
	if slices.Contains([]string{"NA", "N/A", "n/a", "#N/A", "NULL", "null"}, cell) && !slices.Contains(g.marks, cell) {
		g.marks = append(g.marks, cell)
	}
}

func (g *guess) observeValue(text, separator string) {
	if g.Type == "string" {
		return
	}
	g.Type = join(g.Type, g.typeOf(text, separator))
	if g.Type == "" {
		g.Type = "string"
	}
}

var (
	withThousands    = lazy.Regexp(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	withDecimalComma = lazy.Regexp(`^-?(\d+|[1-9]\d{0,2}([. \x{a0}\x{202f}]\d{3})+),\d+([eE][-+]?\d+)?$`)
)

// typeOf takes commas for decimal marks only between semicolons. Elsewhere 4,7 is as likely a list.
func (g *guess) typeOf(text, separator string) string {
	if mark, ambiguous, isNumber := scalar.MarkOf([]byte(text)); isNumber {
		plain := text
		switch hasComma := strings.Contains(text, ","); {
		case hasComma && separator == ";" && withDecimalComma().MatchString(text):
			plain = strings.NewReplacer(".", "", " ", "", "\u00a0", "", "\u202f", "", ",", ".").Replace(text)
		case hasComma && withThousands().MatchString(text):
			plain = strings.ReplaceAll(text, ",", "")
			// 1,200,300 may be a list too, unless the column has a decimal point.
			ambiguous = ambiguous || !strings.Contains(text, ".")
		}
		t := numberType(plain)
		if t == "" {
			return "string"
		}
		g.openMark = g.openMark || ambiguous && (separator == ";" || plain != text)
		g.shown = g.shown.with(conventions{point: mark == scalar.Point && !ambiguous, comma: mark == scalar.Comma})
		return t
	}
	if order, ambiguous, isDate := dateOrder(text); isDate {
		g.openOrder = g.openOrder || ambiguous
		g.shown = g.shown.with(conventions{dayFirst: order == scalar.DayFirst, monthFirst: order == scalar.MonthFirst})
		return timeName
	}
	switch text {
	case "true", "false", "True", "False", "TRUE", "FALSE":
		return "bool"
	case "NaN", "nan", "NAN", "Inf", "inf", "+Inf", "-Inf", "-inf", "Infinity", "-Infinity":
		return "float64"
	}
	return "string"
}

// isText reports whether the column is read as text, whatever the others show.
func (g *guess) isText() bool {
	return g.Type == "" || g.Type == "string" || g.shown.point && g.shown.comma ||
		g.shown.dayFirst && g.shown.monthFirst
}

// finish leaves a column text if neither it nor the table's other columns settle how to read it.
func (g *guess) finish(table conventions) *rowtype.Sketch {
	switch {
	case g.isText():
		g.Type = "string"
	case g.openMark && !g.shown.point && !g.shown.comma && (table.point || !table.comma):
		g.Type, g.Remark = "string", "decimals, thousands or a list? for a float64, "+
			"pass renoir.DecimalComma or renoir.DecimalPoint"
	case g.openMark:
		g.Type = "float64"
	case g.openOrder && !g.shown.dayFirst && !g.shown.monthFirst && table.dayFirst == table.monthFirst:
		g.Type, g.Remark = "string", `day or month first? for a time.Time, `+
			`pass renoir.TimeLayout("02/01/2006") or ("01/02/2006")`
	case g.Type == longInt:
		g.Type = "int"
	}
	if g.Type == "string" {
		g.Nullable = len(g.marks) > 0
	} else {
		g.marks = nil
	}
	g.Nullable = g.Nullable || g.absent
	return &g.Sketch
}
