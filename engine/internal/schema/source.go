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

// source returns a cell that declares the row type and reads the file.
func source(row *rowtype.Sketch, request files.Request) string {
	tag := map[string]string{"CSV": "csv", "JSONLines": "json", "Parquet": "parquet"}[request.Format.String()]
	row.Nullable = false
	declaration := "type Row " + spell(row, tag) + "\n"
	if aligned, err := format.Source([]byte(declaration)); err == nil {
		declaration = string(aligned)
	}
	options := ""
	if request.NoHeader {
		options = ", renoir.NoHeader"
	}
	return fmt.Sprintf("%srows := renoir.%v(%q, Row{}%s)\n", declaration, request.Format, request.Pattern, options)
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
	var columns, taken []string
	for _, part := range s.Parts {
		columns = append(columns, part.Name)
	}
	var b strings.Builder
	b.WriteString("struct {\n")
	for i, part := range s.Parts {
		base := fieldName(part.Name)
		name := base
		for n := 2; slices.Contains(taken, name); n++ {
			name = base + strconv.Itoa(n)
		}
		taken = append(taken, name)
		b.WriteString(name + " " + spell(part, tag))
		if rowtype.Fold(name) != rowtype.Fold(part.Name) || !slices.Equal(rowtype.Match(name, columns), []int{i}) {
			b.WriteString(" " + tagLiteral(tag, part.Name))
		}
		if part.Remark != "" {
			b.WriteString(" // " + part.Remark)
		}
		b.WriteString("\n")
	}
	return b.String() + "}"
}

func tagLiteral(key, name string) string {
	if key != "csv" {
		name = strings.ReplaceAll(name, ",", " ") // a comma would start the tag's options
	}
	tag := key + ":" + strconv.Quote(name)
	if strconv.CanBackquote(tag) {
		return "`" + tag + "`"
	}
	return strconv.Quote(tag)
}

var initialisms = []string{"ID", "URL", "IP", "UUID", "API", "HTTP", "JSON", "UTC"}

// fieldName turns "body_mass_g" into BodyMassG.
func fieldName(column string) string {
	var name []rune
	for word := range strings.FieldsFuncSeq(column, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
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
