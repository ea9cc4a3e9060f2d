package renoir

import (
	"slices"
	"time"
	"unicode"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/charset"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// NoHeader says that a CSV file starts with its first row. Fields take the columns in order.
//
//	renoir.CSV("edges.txt", Edge{}, renoir.NoHeader)
var NoHeader = Option{name: "NoHeader"}

// DecimalComma says that a CSV file writes one and a half as 1,5, so that 1.234 is over a thousand.
// It is needed only where no number in the file shows that.
//
//	renoir.CSV("preise.csv", Row{}, renoir.DecimalComma)
var DecimalComma = Option{name: "DecimalComma"}

// DecimalPoint says that a CSV file writes one and a half as 1.5, so that 1,234 is over a thousand.
// It is needed only where no number in the file shows that.
//
//	renoir.CSV("prices.csv", Row{}, renoir.DecimalPoint)
var DecimalPoint = Option{name: "DecimalPoint"}

// SkipBadRows leaves out the rows that cannot be read, and counts them in a note.
// An unclosed quote, a damaged file and an ambiguous value are still errors.
//
//	renoir.CSV("survey.csv", Answer{}, renoir.SkipBadRows)
var SkipBadRows = Option{name: "SkipBadRows"}

// Separator gives the character between a CSV file's cells.
// A comma, a semicolon, a tab or a pipe is detected without it.
//
//	renoir.CSV("edges.txt", Edge{}, renoir.Separator(' '))
func Separator(r rune) Option { return Option{"Separator", r} }

// TimeLayout gives the spelling of a file's times, as for time.Parse. For times that are
// numbers it takes "unix" (seconds), "unixmilli" and "excel" (a spreadsheet's serial numbers).
//
//	renoir.CSV("sales.csv", Sale{}, renoir.TimeLayout("02/01/2006")) // the day comes first
func TimeLayout(layout string) Option { return Option{"TimeLayout", layout} }

// Encoding names the encoding of text that is not UTF-8 and has no byte-order mark, as a web page would:
// "windows-1252", "shift_jis", "utf-16le" and so on. With "utf-8", stray bytes become U+FFFD and are no error.
//
//	renoir.CSV("kunden.csv", Row{}, renoir.Encoding("windows-1252"))
func Encoding(name string) Option { return Option{"Encoding", name} }

// Missing gives further marks of a missing value, for columns of every type.
// They make a pointer nil, and a string empty.
//
//	renoir.CSV("census.csv", Row{}, renoir.Missing("?", "-999"))
func Missing(marks ...string) Option { return Option{"Missing", slices.Clone(marks)} }

// Comment leaves out the lines of a CSV file that start with a character.
//
//	renoir.CSV("gauge.csv", Reading{}, renoir.Comment('#'))
func Comment(r rune) Option { return Option{"Comment", r} }

// NoQuotes says that quotes are ordinary text in a CSV file, as they are in many with tabs.
//
//	renoir.CSV("titles.tsv", Title{}, renoir.NoQuotes)
var NoQuotes = Option{name: "NoQuotes"}

// BackslashEscapes says that a CSV file writes a quote as \" and,
// inside quotes, a backslash as \\, as Spark and MySQL do.
//
//	renoir.CSV("export.csv", Row{}, renoir.BackslashEscapes)
var BackslashEscapes = Option{name: "BackslashEscapes"}

// Whitespace says that runs of spaces and tabs separate a file's cells.
//
//	renoir.CSV("housing.data", Row{}, renoir.NoHeader, renoir.Whitespace)
var Whitespace = Option{name: "Whitespace"}

// ShortRows lets a CSV file's rows leave out cells at their ends, which are then missing values.
//
//	renoir.CSV("scores.csv", Row{}, renoir.ShortRows)
var ShortRows = Option{name: "ShortRows"}

// RowNames says that a CSV file's first column has no heading, as R writes a table. That column is named column1.
//
//	renoir.CSV("mtcars.tsv", Car{}, renoir.RowNames)
var RowNames = Option{name: "RowNames"}

// KeepEmptyRows reads an empty row of a CSV file as a row of missing values.
// Without it such rows are left out, and a note counts those between others.
//
//	renoir.CSV("rain.csv", struct{ Rain *float64 }{}, renoir.KeepEmptyRows)
var KeepEmptyRows = Option{name: "KeepEmptyRows"}

// Verbatim is for files that no spreadsheet will open: [Stream.WriteCSV] puts no
// apostrophe before text that looks like a formula, and [CSV] takes none off.
//
//	mentions.WriteCSV("mentions.csv", renoir.Verbatim)
var Verbatim = Option{name: "Verbatim"}

func (c *call) fileOptions(given []Option, allowed []string) (o files.Options) {
	flags := map[string]*bool{
		"NoHeader":         &o.NoHeader,
		"SkipBadRows":      &o.SkipBadRows,
		"NoQuotes":         &o.NoQuotes,
		"BackslashEscapes": &o.BackslashEscapes,
		"Whitespace":       &o.Whitespace,
		"ShortRows":        &o.ShortRows,
		"RowNames":         &o.RowNames,
		"KeepEmptyRows":    &o.KeepEmptyRows,
		"Verbatim":         &o.Verbatim,
	}
	values := c.options(given, allowed...)
	for _, pair := range exclusiveOptions {
		_, hasFirst := values[pair[0]]
		_, hasSecond := values[pair[1]]
		if hasFirst && hasSecond {
			c.refuse("takes %s or %s, not both", pair[0], pair[1])
		}
	}
	for name, value := range values {
		switch name {
		case "Missing":
			o.Missing = value.([]string)
		case "Comment":
			o.Comment = c.comment(value.(rune))
		case "Separator":
			o.Separator = c.separator(value.(rune))
		case "Encoding":
			o.Encoding = value.(string)
			if !charset.Name(o.Encoding).Known() {
				c.refuse(`does not know the Encoding %q; names are those of the web, `+
					`such as "windows-1252" or "shift_jis"`, o.Encoding)
			}
		case "TimeLayout":
			o.TimeLayout = c.timeLayout(value.(string))
		case "DecimalComma":
			o.Decimal = scalar.Comma
		case "DecimalPoint":
			o.Decimal = scalar.Point
		case "Follow", "Append": // they choose another source or sink
		default:
			*flags[name] = true
		}
	}
	if o.Comment != 0 && o.Comment == o.Separator {
		c.refuse("cannot both separate cells and start comments with %q", o.Comment)
	}
	return o
}

var exclusiveOptions = [][2]string{
	{"DecimalComma", "DecimalPoint"}, {"NoQuotes", "BackslashEscapes"}, {"Separator", "Whitespace"},
	{"NoHeader", "RowNames"},
}

func (c *call) comment(r rune) rune {
	if !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '"' {
		c.refuse("cannot start comments with %q", r)
	}
	return r
}

func (c *call) separator(r rune) rune {
	usable := unicode.In(r, unicode.P, unicode.S, unicode.Zs, unicode.Cc)
	if !usable || r == 0 || r == '"' || r == '\n' || r == '\r' || r == unicode.ReplacementChar {
		c.refuse("cannot separate cells with %q", r)
	}
	return r
}

func (c *call) timeLayout(layout string) string {
	if !scalar.IsNumeric(layout) && time.Unix(1e9, 0).UTC().Format(layout) == layout {
		c.refuse(`cannot use the TimeLayout %q: a layout shows how the file would write 2 January 2006 at 15:04:05, `+
			`as in "02/01/2006 15:04"`, layout)
	}
	return layout
}
