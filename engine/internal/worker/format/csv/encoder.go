package csv

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/internal/common/english"
)

type encoder struct {
	w io.Writer
	files.Options
	separator []byte
	// hasUsualSeparator says that no number or time of RFC 3339 needs quotes or care.
	hasUsualSeparator bool
	shape             Shape
	fields            []rowtype.Field
	order             files.ColumnOrder
	json              *jsonl.Encoder

	// The first row settles these, since it may be a map or have a slice that spreads.
	names   []string
	columns []outputColumn
	slices  []spreadSlice

	line, cell []byte
	cells      int
}

type spreadSlice struct {
	field  *rowtype.Field
	length int
}

type outputColumn struct {
	rowtype.Field
	target reflect.Type
	kind   scalar.Kind
	isWord bool // it takes 8 bytes
}

func (Format) NewEncoder(w io.Writer, out *files.Output, rowType reflect.Type, first bool) (files.Encoder, error) {
	e := &encoder{w: w, order: out.Columns, Options: out.Options, shape: ShapeOf(rowType),
		json: jsonl.NewEncoder(out.TimeLayout)}
	e.NoHeader = e.NoHeader || !first
	e.Separator = writtenSeparator(out.Request)
	e.separator = utf8.AppendRune(nil, e.Separator)
	e.hasUsualSeparator = (e.Separator == ',' || e.Separator == '\t' || e.Separator == '|') && e.Decimal != scalar.Comma
	if e.shape == ByField {
		e.fields = rowtype.Columns(rowType)
	}
	return e, nil
}

func writtenSeparator(r files.Request) rune {
	name := strings.TrimSuffix(strings.ToLower(r.Pattern), ".gz")
	switch {
	case filepath.Ext(name) == ".tsv":
		return cmp.Or(r.Separator, '\t')
	case r.Decimal == scalar.Comma:
		return cmp.Or(r.Separator, ';')
	}
	return cmp.Or(r.Separator, ',')
}

func isSpreadSlice(f rowtype.Field) bool { return f.Spreads() && f.Type.Kind() == reflect.Slice }

// itemsIn returns the length of a field that spreads, in a row that may be nil.
func itemsIn(f *rowtype.Field, row unsafe.Pointer) int {
	if f.Type.Kind() == reflect.Array {
		return f.Type.Len()
	}
	if row == nil || f.In(row) == nil {
		return 0
	}
	return reflect.NewAt(f.Type, f.In(row)).Elem().Len()
}

// structHeader settles the columns by the first row, or by nil if there is none.
func (e *encoder) structHeader(row unsafe.Pointer) error {
	names := []string{}
	addColumn := func(f rowtype.Field) {
		target := rowtype.Target(f.Type)
		e.columns = append(e.columns, outputColumn{f, target, scalar.KindToWrite(target), target.Size() == 8})
		names = append(names, f.Name)
	}
	for i, f := range e.fields {
		if !f.Spreads() {
			addColumn(f)
			continue
		}
		n := itemsIn(&f, row)
		for item := range n {
			addColumn(f.Item(item, n))
		}
		if isSpreadSlice(f) {
			e.slices = append(e.slices, spreadSlice{&e.fields[i], n})
		}
	}
	if len(names) == 0 && row != nil {
		return errors.New("the first row has no values, and so the table would have no columns")
	}
	return e.header(names)
}

func (e *encoder) header(names []string) error {
	e.names = names
	if e.NoHeader || len(names) == 0 {
		return nil
	}
	return e.texts(names)
}

func (e *encoder) EndBatch() error { return nil }

// Flush gives a table with no rows its header: for maps and lists, that of the file which they came from.
func (e *encoder) Flush() error {
	switch {
	case e.names != nil:
		return nil
	case e.shape == ByName:
		return e.header(slices.SortedFunc(maps.Keys(e.order), e.order.Compare))
	case e.shape == InOrder:
		return e.listHeader(len(e.order))
	}
	return e.structHeader(nil)
}

func (e *encoder) Write(row unsafe.Pointer) error {
	switch e.shape {
	case ByName:
		return e.mapRow(*(*map[string]string)(row))
	case InOrder:
		return e.listRow(*(*[]string)(row))
	}
	return e.structRow(row)
}

func (e *encoder) mapRow(row map[string]string) error {
	if e.names == nil {
		if err := e.header(slices.SortedFunc(maps.Keys(row), e.order.Compare)); err != nil {
			return err
		}
	}
	values, found := make([]string, len(e.names)), 0
	for i, name := range e.names {
		if value, ok := row[name]; ok {
			values[i], found = value, found+1
		}
	}
	if found < len(row) || len(e.names) == 0 {
		return fmt.Errorf("the first row's keys are the columns, %q, but a row has the keys %q",
			e.names, slices.Sorted(maps.Keys(row)))
	}
	return e.texts(values)
}

func (e *encoder) listHeader(width int) error {
	names := make([]string, width)
	for i := range names {
		names[i] = "column" + strconv.Itoa(i+1)
	}
	return e.header(names)
}

func (e *encoder) listRow(row []string) error {
	if e.names == nil {
		if err := e.listHeader(len(row)); err != nil {
			return err
		}
	}
	if len(row) != len(e.names) || len(row) == 0 {
		return fmt.Errorf("the first row has %s, but a row has %d: %q",
			english.PlainPlural(len(e.names), "cell"), len(row), row)
	}
	return e.texts(row)
}

var textColumn = outputColumn{kind: scalar.String}

func (e *encoder) texts(values []string) error {
	for i, value := range values {
		if e.hasUsualSeparator && e.addQuickly(&textColumn, unsafe.Pointer(&values[i])) {
			continue
		}
		e.cell = append(e.cell[:0], value...)
		if err := e.addText(false); err != nil {
			return err
		}
	}
	return e.endLine()
}

func (e *encoder) structRow(row unsafe.Pointer) error {
	if e.names == nil {
		if err := e.structHeader(row); err != nil {
			return err
		}
	}
	for _, s := range e.slices {
		if n := itemsIn(s.field, row); n != s.length {
			return fmt.Errorf("field %s: the first row has %s, each with a column, but a row has %d",
				s.field.GoName, english.PlainPlural(s.length, "item"), n)
		}
	}
	for i := range e.columns {
		if err := e.field(&e.columns[i], row); err != nil {
			return fmt.Errorf("field %s: %w", e.columns[i].GoName, err)
		}
	}
	return e.endLine()
}

func (e *encoder) field(c *outputColumn, row unsafe.Pointer) (err error) {
	at, isPointer := c.In(row), c.target != c.Type
	if at != nil && isPointer {
		at = *(*unsafe.Pointer)(at)
	}
	e.cell = e.cell[:0]
	if at == nil {
		e.add(false)
		return nil
	}
	if e.hasUsualSeparator && e.addQuickly(c, at) {
		return nil
	}
	v := reflect.NewAt(c.target, at).Elem()
	switch c.kind {
	case scalar.Bool:
		e.cell = strconv.AppendBool(e.cell, v.Bool())
	case scalar.Int:
		e.cell = strconv.AppendInt(e.cell, v.Int(), 10)
	case scalar.Uint:
		e.cell = strconv.AppendUint(e.cell, v.Uint(), 10)
	case scalar.Float:
		e.float(v.Float(), c.target.Bits())
	default:
		if err := e.render(c, v); err != nil {
			return err
		}
		if c.isText() {
			return e.addText(isPointer && c.kind == scalar.String)
		}
		e.add(needsQuotes(e.cell, e.separator))
		return nil
	}
	e.add(false)
	return nil
}

// addQuickly adds the commonest values straight to the line, and reports false for any other.
func (e *encoder) addQuickly(c *outputColumn, at unsafe.Pointer) bool {
	line := e.line
	if e.cells > 0 {
		line = append(line, e.separator[0])
	}
	switch {
	case c.kind == scalar.Int && c.isWord:
		line = strconv.AppendInt(line, *(*int64)(at), 10)
	case c.kind == scalar.Float && c.isWord:
		line = scalar.AppendFloat(line, *(*float64)(at), 64)
	case c.kind == scalar.String && isPlainText(*(*string)(at)):
		line = append(line, *(*string)(at)...)
	case c.kind == scalar.Time && e.TimeLayout == "":
		line = scalar.AppendTime(line, *(*time.Time)(at), "")
	default:
		return false
	}
	e.line = line
	e.cells++
	return true
}

// isText reports whether a user's data may have made the value anything, even a formula.
func (c *outputColumn) isText() bool { return c.kind != scalar.Duration && c.kind != scalar.Complex }

func (e *encoder) float(x float64, bits int) {
	e.cell = scalar.AppendFloat(e.cell, x, bits)
	if e.Decimal != scalar.Comma && e.Separator != ';' {
		return
	}
	if _, ambiguous, _ := scalar.MarkOf(e.cell); ambiguous {
		e.cell = append(e.cell, '0') // unlike 1,234, 1,2340 has one reading
	}
	if point := bytes.IndexByte(e.cell, '.'); point >= 0 && e.Decimal == scalar.Comma {
		e.cell[point] = ','
	}
}

func (e *encoder) render(c *outputColumn, v reflect.Value) (err error) {
	switch c.kind {
	case scalar.String:
		e.cell = append(e.cell, v.String()...)
	case scalar.Time:
		e.cell = scalar.AppendTime(e.cell, *(*time.Time)(v.Addr().UnsafePointer()), e.TimeLayout)
	case scalar.Duration:
		e.cell = append(e.cell, time.Duration(v.Int()).String()...)
	case scalar.Complex:
		e.cell = append(e.cell, strconv.FormatComplex(v.Complex(), 'g', -1, c.target.Bits())...)
	case scalar.Text:
		text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
		e.cell = append(e.cell, text...)
		return err
	default:
		if text, ok := plainText(v); ok {
			e.cell = append(e.cell, text...)
			break
		}
		e.cell, err = e.json.Append(e.cell, v)
		if string(e.cell) == "null" {
			e.cell = e.cell[:0]
		}
	}
	return err
}

// plainText returns the text of an error, or of a string in an interface if a
// reader would not take it for JSON or a missing value.
func plainText(v reflect.Value) (string, bool) {
	if v.Kind() != reflect.Interface {
		return "", false
	}
	switch held := v.Interface().(type) {
	case error:
		return held.Error(), true
	case string:
		looksLikeJSON := strings.IndexAny(held, `"[{-0123456789`) == 0 ||
			slices.Contains([]string{"true", "false", "NaN", "Infinity"}, held)
		return held, !looksLikeJSON && !scalar.IsMissing([]byte(held)) && strings.TrimSpace(held) == held
	}
	return "", false
}

// addText adds a cell that a user's data may have filled with anything. Quotes tell an empty optional one from nil.
func (e *encoder) addText(optional bool) error {
	if !utf8.Valid(e.cell) {
		return fmt.Errorf("%s %w", files.Quote(e.cell), textfile.ErrNotText)
	}
	quote := needsQuotes(e.cell, e.separator) || optional && len(e.cell) == 0
	if !e.Verbatim && (needsGuard(e.cell, quote) || optional && quote && onlyApostrophes(e.cell)) {
		e.cell, quote = slices.Insert(e.cell, 0, '\''), true
	}
	e.add(quote)
	return nil
}

func (e *encoder) add(quote bool) {
	e.cells++
	if e.cells > 1 {
		e.line = append(e.line, e.separator...)
	}
	if !quote && !bytes.Contains(e.cell, e.separator) {
		e.line = append(e.line, e.cell...)
		return
	}
	e.line = append(e.line, '"')
	for _, c := range e.cell {
		e.line = append(e.line, c)
		if c == '"' {
			e.line = append(e.line, c)
		}
	}
	e.line = append(e.line, '"')
}

func (e *encoder) endLine() error {
	// See isBlank and isAllMissing.
	switch separators := (e.cells - 1) * len(e.separator); {
	case len(e.line) == separators:
		e.line = slices.Insert(e.line, 0, '"', '"')
	case len(e.line) == separators+2 && e.line[0] == '"':
		// Only an empty *string comes first. Quotes in a column of another type tell it from nil, and change no value.
		other := slices.IndexFunc(e.columns, func(c outputColumn) bool {
			return c.kind != scalar.String || c.target == c.Type
		})
		if other > 0 {
			e.line = slices.Insert(e.line, 2+other*len(e.separator), '"', '"')
		} else if !e.Verbatim { // there is none: see onlyApostrophes
			e.line = slices.Insert(e.line, 1, '\'')
		}
	}
	err := textfile.WriteLine(e.w, &e.line)
	e.cells = 0
	return err
}
