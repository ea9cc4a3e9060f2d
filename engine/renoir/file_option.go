package renoir

import (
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

// Separator gives the character between a CSV file's cells. A comma, a semicolon, a tab or a pipe is detected without it.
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

func (c *call) fileOptions(given []Option, allowed []string) (o files.Options) {
	for name, value := range c.options(given, allowed...) {
		switch name {
		case "NoHeader":
			o.NoHeader = true
		case "SkipBadRows":
			o.SkipBadRows = true
		case "Separator":
			o.Separator = c.separator(value.(rune))
		case "Encoding":
			o.Encoding = value.(string)
			if !charset.Name(o.Encoding).Known() {
				c.refuse(`does not know the Encoding %q; names are those of the web, such as "windows-1252" or "shift_jis"`, o.Encoding)
			}
		case "TimeLayout":
			o.TimeLayout = c.timeLayout(value.(string))
		case "DecimalComma", "DecimalPoint":
			if o.Decimal != scalar.UnknownMark {
				c.refuse("takes DecimalComma or DecimalPoint, not both")
			}
			if o.Decimal = scalar.Point; name == "DecimalComma" {
				o.Decimal = scalar.Comma
			}
		}
	}
	return o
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
		c.refuse(`cannot use the TimeLayout %q: a layout shows how the file would write 2 January 2006 at 15:04:05, as in "02/01/2006 15:04"`, layout)
	}
	return layout
}
