// Package prepare turns a request into an Input when a job starts: it finds the
// files, works out how each was saved, and binds their columns to fields.
package prepare

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/csv"
	"github.com/renoir-go/renoir/engine/internal/worker/files/jsonl"
	"github.com/renoir-go/renoir/engine/internal/worker/files/parquet"
	"github.com/renoir-go/renoir/engine/internal/worker/files/read"
	"github.com/renoir-go/renoir/engine/internal/worker/files/record"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// Check returns what is wrong with a request, without looking at any file. Its
// errors complete a sentence that starts with the source's name.
func Check(request files.Request, rowType reflect.Type) error {
	switch isMap := rowType.Kind() == reflect.Map; {
	case request.Pattern == "":
		return errors.New("takes a path or a glob; this is empty")
	case request.Format == files.Parquet && isMap:
		return errors.New("reads rows into a struct, not a map; %schema FILE prints one")
	case request.Format == files.CSV && isMap && csv.ShapeOf(rowType) != csv.ByName:
		return fmt.Errorf("reads rows into a struct, a map[string]string or a []string, not a %s", record.TypeName(rowType))
	}
	return nil
}

// Input examines the files that a request names.
func Input(ctx context.Context, request files.Request, rowType reflect.Type) (*files.Input, error) {
	found, err := Find(ctx, request.Pattern)
	if err != nil {
		return nil, err
	}
	in := &files.Input{Request: request, Files: found}
	in.InSession = request.Format == files.Parquet || readsItself(rowType, map[reflect.Type]bool{})
	p := preparer{ctx: ctx, in: in, rowType: rowType}
	for i := range in.Files {
		if err := p.examine(&in.Files[i]); err != nil {
			return nil, err
		}
	}
	p.settleNotations()
	if err := p.checkKeys(); err != nil {
		return nil, err
	}
	if most := 3; len(in.Notes) > most+1 {
		in.Notes = append(in.Notes[:most], fmt.Sprintf("%s: %d more notes like these", request.Pattern, len(in.Notes)-most))
	}
	return in, nil
}

// Opener is the read.Opener for every format, which only the session has.
func Opener(in *files.Input, share files.Share, rowType reflect.Type, bad *files.BadRows) (files.Rows, error) {
	if in.Format == files.Parquet {
		return parquet.NewRows(share, rowType, in.TimeLayout, bad)
	}
	return read.Text(in, share, rowType, bad)
}

type preparer struct {
	ctx     context.Context
	in      *files.Input
	rowType reflect.Type

	evidence map[*files.Table][]evidence // by column
	keys     keySearch
}

func (p *preparer) note(format string, args ...any) {
	p.in.Notes = append(p.in.Notes, fmt.Sprintf(format, args...))
}

func (p *preparer) examine(f *files.File) error {
	if err := p.ctx.Err(); err != nil {
		return err
	}
	content, err := files.Disk{}.Open(f)
	if err != nil {
		return err
	}
	defer content.Close()
	whole := files.Share{File: f, Content: content, To: f.Size}
	if p.in.Format == files.Parquet {
		return parquet.Check(whole, p.rowType)
	}
	if err := detectEncoding(whole); err != nil {
		return err
	}
	if sample := legacySample(whole); sample != "" {
		p.note("%s is not UTF-8, and is read as Windows-1252; if %q is garbled, convert the file to UTF-8", f.Name, sample)
	}
	switch p.in.Format {
	case files.CSV:
		return p.examineTable(whole)
	case files.JSONLines:
		return p.searchKeys(whole)
	}
	return nil
}

// readsItself reports whether reading t calls methods that a cell has declared.
// They may use any of the session's variables, so such rows are read there.
func readsItself(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	if scalar.KindOf(t) == scalar.Text || scalar.Has[jsonl.Unmarshaler](t) {
		return t.PkgPath() == "main"
	}
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if readsItself(t.Field(i).Type, seen) {
				return true
			}
		}
	case reflect.Map:
		return readsItself(t.Key(), seen) || readsItself(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return readsItself(t.Elem(), seen)
	}
	return false
}
