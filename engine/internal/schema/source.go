package schema

import (
	"cmp"
	"fmt"
	"go/format"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
)

// tagKeys has the key of each format's struct tags.
var tagKeys = map[string]string{"CSV": "csv", "JSONLines": "json", "JSON": "json", "Parquet": "parquet", "Avro": "avro"}

// source returns a cell that declares the row type and reads the file.
func source(row *rowtype.Sketch, request files.Request) string {
	tag := tagKeys[request.Format.String()]
	if request.NoHeader {
		tag = "" // the fields go by their order
	}
	row.Nullable = false
	declaration := "type Row " + spell(row, tag) + "\n"
	if aligned, err := format.Source([]byte(declaration)); err == nil {
		declaration = string(aligned)
	}
	return fmt.Sprintf("%srows := renoir.%v(%q, Row{}%s)\n",
		declaration, request.Format, request.Pattern, spellOptions(request.Options))
}

func spellOptions(o files.Options) (text string) {
	var marks []string
	for _, mark := range o.Missing {
		marks = append(marks, strconv.Quote(mark))
	}
	for _, option := range []struct {
		given bool
		name  string
	}{
		{o.Encoding != "", fmt.Sprintf("Encoding(%q)", o.Encoding)},
		{o.NoHeader, "NoHeader"},
		{o.RowNames, "RowNames"},
		{o.Whitespace, "Whitespace"},
		{o.Comment != 0, fmt.Sprintf("Comment(%q)", o.Comment)},
		{o.NoQuotes, "NoQuotes"},
		{o.BackslashEscapes, "BackslashEscapes"},
		{o.ShortRows, "ShortRows"},
		{o.KeepEmptyRows, "KeepEmptyRows"},
		{marks != nil, "Missing(" + strings.Join(marks, ", ") + ")"},
		{o.SkipBadRows, "SkipBadRows"},
	} {
		if option.given {
			text += ", renoir." + option.name
		}
	}
	return text
}

func spell(s *rowtype.Sketch, tag string) string {
	name := cmp.Or(s.Type, "any")
	switch name {
	case rowtype.SliceSketch:
		return "[]" + spell(s.Parts[0], tag)
	case rowtype.MapSketch:
		s.Parts[0].Nullable = false
		return "map[" + strings.Replace(spell(s.Parts[0], tag), "[]byte", "string", 1) + "]" + spell(s.Parts[1], tag)
	case "any", "[]byte":
		return name
	case rowtype.StructSketch:
		name = spellStruct(s, tag)
	}
	if s.Nullable {
		return "*" + name
	}
	return name
}

func spellStruct(s *rowtype.Sketch, tag string) string {
	alike, taken, repeats := map[string]int{}, map[string]bool{}, map[string]int{}
	for _, part := range s.Parts {
		alike[rowtype.Fold(part.Name)]++
	}
	var b strings.Builder
	b.WriteString("struct {\n")
	for _, part := range s.Parts {
		base := fieldName(part.Name)
		name := base
		for taken[name] {
			repeats[base]++
			name = base + strconv.Itoa(repeats[base]+1)
		}
		taken[name] = true
		b.WriteString(name + " " + spell(part, tag))
		if folded := rowtype.Fold(part.Name); tag != "" && (rowtype.Fold(name) != folded || alike[folded] > 1) {
			b.WriteString(" " + tagLiteral(tagFor(tag, part.Name)))
		}
		if part.Remark != "" {
			b.WriteString(" // " + part.Remark)
		}
		b.WriteString("\n")
	}
	return b.String() + "}"
}

// tagFor returns a tag that names a column, even one whose name would pass for options.
func tagFor(key, name string) string {
	switch {
	case key == "csv" && (name == "-" || strings.HasSuffix(name, ",omitempty")):
		name += ",omitempty"
	case key != "csv" && (name == "" || name == "-" || name[0] == '\'' || strings.Contains(name, ",")):
		name = "'" + name + "'"
	}
	return key + ":" + strconv.Quote(name)
}

func tagLiteral(tag string) string {
	if strconv.CanBackquote(tag) {
		return "`" + tag + "`"
	}
	return strconv.Quote(tag)
}

var initialisms = []string{"ID", "URL", "IP", "UUID", "API", "HTTP", "JSON", "UTC"}

// fieldName turns "body_mass_g" into BodyMassG.
func fieldName(column string) string {
	var name []rune
	for word := range strings.FieldsFuncSeq(column, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		if upper := strings.ToUpper(word); slices.Contains(initialisms, upper) {
			word = upper
		} else if word == upper {
			word = strings.ToLower(word)
		}
		letters := []rune(word)
		name = append(append(name, unicode.ToUpper(letters[0])), letters[1:]...)
	}
	if len(name) == 0 || !unicode.IsUpper(name[0]) {
		return "X" + string(name)
	}
	return string(name)
}
