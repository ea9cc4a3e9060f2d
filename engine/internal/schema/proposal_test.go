package schema

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
)

// typeOf builds the type that a proposal spells.
func typeOf(x ast.Expr) reflect.Type {
	switch x := x.(type) {
	case *ast.StarExpr:
		return reflect.PointerTo(typeOf(x.X))
	case *ast.ArrayType:
		return reflect.SliceOf(typeOf(x.Elt))
	case *ast.StructType:
		var fields []reflect.StructField
		for _, f := range x.Fields.List {
			field := reflect.StructField{Name: f.Names[0].Name, Type: typeOf(f.Type)}
			if f.Tag != nil {
				tag, _ := strconv.Unquote(f.Tag.Value)
				field.Tag = reflect.StructTag(tag)
			}
			fields = append(fields, field)
		}
		return reflect.StructOf(fields)
	}
	return map[string]reflect.Type{
		"int": reflect.TypeFor[int](), "uint64": reflect.TypeFor[uint64](), "float64": reflect.TypeFor[float64](),
		"bool": reflect.TypeFor[bool](), "string": reflect.TypeFor[string](), "any": reflect.TypeFor[any](),
		"time.Time": reflect.TypeFor[time.Time](), "json.Number": reflect.TypeFor[json.Number](),
	}[types.ExprString(x)]
}

// follow reads "in" as its proposal says, and returns the call's options, the rows as JSON, and the notes.
func follow(t *testing.T) (options, rows, notes string) {
	t.Helper()
	s, err := Of(t.Context(), "in")
	if err != nil {
		t.Fatal(err)
	}
	declaration, call, _ := strings.Cut(strings.TrimPrefix(s.Source, "type Row "), "\nrows := renoir.")
	expression, err := parser.ParseExpr(declaration)
	if err != nil {
		t.Fatal(err, s.Source)
	}
	name, options, _ := strings.Cut(strings.TrimSuffix(call, ")\n"), `("in", Row{}`)
	has := func(option string) bool { return strings.Contains(options, "renoir."+option) }
	formats := map[string]files.Format{"CSV": csv.Format{}, "JSON": jsonl.Document{}, "JSONLines": jsonl.Format{}}
	request := files.Request{Pattern: "in", Format: formats[name]}
	request.Options = files.Options{
		NoHeader: has("NoHeader"), RowNames: has("RowNames"), Whitespace: has("Whitespace"), NoQuotes: has("NoQuotes"),
		BackslashEscapes: has("BackslashEscapes"), ShortRows: has("ShortRows"),
		KeepEmptyRows: has("KeepEmptyRows"), SkipBadRows: has("SkipBadRows"),
	}
	if has("Comment('#')") {
		request.Comment = '#'
	}
	if has(`Missing("NA")`) {
		request.Missing = []string{"NA"}
	}
	var all []string
	e := examiner{ctx: t.Context()}
	r := e.read(request, typeOf(expression), 1000, func(_ *files.File, row reflect.Value) int {
		var values []any
		for i := range row.NumField() {
			values = append(values, row.Field(i).Interface())
		}
		text, _ := json.Marshal(values)
		all = append(all, string(text))
		return 0
	})
	if r.err != nil {
		t.Fatal(r.err, "\n", s.Source)
	}
	return strings.ReplaceAll(options, ", renoir.", " "), strings.Join(all, ""), strings.Join(s.Notes, "\n")
}

func TestTheProposalReadsEveryRowAndKeepsEveryValue(t *testing.T) {
	for content, want := range map[string]string{
		"3.2,fern\n2.9,fern\n6.5,moss\n":                       ` NoHeader[3.2,"fern"][2.9,"fern"][6.5,"moss"]`,
		"10.0.0.1,GET\n10.0.0.2,PUT\n":                         ` NoHeader["10.0.0.1","GET"]["10.0.0.2","PUT"]`,
		"a,x\nb,x\n":                                           ` NoHeader["a","x"]["b","x"]`,
		"1,1\n2,?\n":                                           ` NoHeader[1,"1"][2,"?"]`,
		"name,town\nann,rome\n":                                `["ann","rome"]`,
		"land,2023,2024\nIT,1,2\n":                             `["IT",1,2]`,
		"0,1,2\n0.5,1.5,2.5\n":                                 `[0.5,1.5,2.5]`,
		"# Ports: 3\n# From\tTo\n1\t2\n":                       ` NoHeader Comment('#')[1,2]`,
		"# free, with credit\nyear,level\n2001,41\n":           `[2001,41]`,
		"a,b\n1,2\n# pause\n3,4\n":                             ` Comment('#')[1,2][3,4]`,
		"a,b,c,d\n192.168.100.200,\"4,7\",(1),1.2.10\n":        `["192.168.100.200","4,7","(1)","1.2.10"]`,
		"a,b,c,d\n\"1,234\",\"1,234.5\",+4930123456,007\n":     `["1,234",1234.5,"+4930123456","007"]`,
		"a;b;c\n1,5;1.234;10.120.200.101\n":                    `[1.5,1234,"10.120.200.101"]`,
		"a,b\n9007199254740993,9007199254740993\n1,1.5\n":      `[9007199254740993,"9007199254740993"][1,"1.5"]`,
		"a,b\n0.12345678901234567891,0.30000000000000004\n":    `["0.12345678901234567891",0.30000000000000004]`,
		"a,b\n2024-02-30,13/01/2024\n2024-02-01,01/13/2024\n":  `["2024-02-30","13/01/2024"]["2024-02-01","01/13/2024"]`,
		"sex,n\nNA,NA\nmale,1\n":                               ` Missing("NA")[null,null]["male",1]`,
		"-,a b,a_b,\"x,y\"\n1,2,3,4\n":                         `[1,2,3,4]`,
		"a\tb\nx\t1\t2\ny\t3\t4\n":                             ` RowNames["x",1,2]["y",3,4]`,
		"a,b,c\n1,2,3\n4,5\n6,7,8\n":                           ` ShortRows[1,2,3][4,5,null][6,7,8]`,
		"a,b\n1,\"x \\\"y\\\"\"\n":                             ` BackslashEscapes[1,"x \"y\""]`,
		"a\tb\n1\t\"x\n2\ty\"\n":                               ` NoQuotes[1,"\"x"][2,"y\""]`,
		"  7  120\n 15   33\n":                                 ` NoHeader Whitespace[7,120][15,33]`,
		"rain\n3\n\n8\n":                                       ` KeepEmptyRows[3][null][8]`,
		"a,b\n1,2\n3,4,5,6\n7,8\n":                             ` SkipBadRows[1,2][7,8]`,
		"[\n {\"n\": 1},\n {\"n\": 2}\n]":                      `[1][2]`,
		"{\n \"n\": 1\n}\n{\n \"m\": 2\n}":                     `[1,null][null,2]`,
		`{"id":18446744073709551615}` + "\n" + `{"id":1}`:      `[18446744073709551615][1]`,
		`{"id":9007199254740993}` + "\n" + `{"id":-0.5}`:       `[9007199254740993][-0.5]`,
		`{"a,b":1,"a b":2,"":3,"-":4,"_id":5,"id":6,"ID":[7]}`: `[1,2,3,4,5,6,[7]]`,
	} {
		t.Run(content, func(t *testing.T) {
			save(t, content)
			if options, rows, _ := follow(t); options+rows != want {
				t.Errorf("got  %s\nwant %s", options+rows, want)
			}
		})
	}
}

func TestAHeaderThatLacksANameIsAnError(t *testing.T) {
	save(t, "# Free to use, with credit\n# a, b, c\nyear,month\n2001,1,41\n2001,2,42\n")
	if _, err := Of(t.Context(), "in"); err == nil || !strings.Contains(err.Error(), "in:4: the row has 3 cells") {
		t.Errorf("got %v", err)
	}
}

func TestNotes(t *testing.T) {
	for content, want := range map[string]string{
		"sex\nNA\nmale\n": `"sex" has NA`,
		"n\n" + strings.Repeat("1\n", sampleRows+500): "a sample",
		"n\n1\n": "",
	} {
		save(t, content)
		if _, _, notes := follow(t); !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("got the notes %q, want %q", notes, want)
		}
	}
}

func TestEveryFileOfAFolderCounts(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"in/year=2021/a": "n\n1\n", "in/year=2022/a": "tip,n\nx,1.5\n"} {
		if os.MkdirAll(filepath.Dir(name), 0o777) != nil || os.WriteFile(name, []byte(content), 0o666) != nil {
			t.Fatal("cannot write ", name)
		}
	}
	if _, rows, _ := follow(t); rows != `[1,null,2021][1.5,"x",2022]` {
		t.Errorf("got %s", rows)
	}
}
