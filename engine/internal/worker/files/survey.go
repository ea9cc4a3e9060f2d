package files

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/internal/common/english"
)

// A Survey is the session's look at an Input, before a job reads it.
type Survey struct {
	*Input
	Context context.Context
	Row     reflect.Type
	// OnPeers says that replicas may have to fetch the files' bytes from the session.
	OnPeers bool
	// Normalize gives one spelling to names that Unicode holds equal. It needs a module, which formats are thus spared.
	Normalize func(string) string
	// Notes tell the user what was left out, such as the lines above a header.
	Notes []string

	empty    int // files that have not even columns
	absences []absence
}

// An absence is a field that can be nil, and the files that have no column for it.
type absence struct {
	field    rowtype.Field
	first    string
	files    int
	noColumn error
}

// Note adds to the Notes.
func (s *Survey) Note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// NoteEmpty records that a file has neither rows nor columns.
func (s *Survey) NoteEmpty(f *File) {
	s.empty++
	s.Note("%s is empty", f.Name)
}

// Each calls examine with each whole file in turn, up to the first error.
func (s *Survey) Each(examine func(Share) error) error {
	for i := range s.Files {
		if err := s.Context.Err(); err != nil {
			return err
		}
		f := &s.Files[i]
		content, err := Disk{s.Context}.Open(f)
		if err != nil {
			return err
		}
		err = examine(Share{File: f, Content: content, To: f.Size, Context: s.Context})
		content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// Lacks records that a file has no column for a field. It returns noColumn, unless the
// file's path fills the field, or the field can be nil and another file may have the column.
func (s *Survey) Lacks(f *File, field rowtype.Field, noColumn error) error {
	if c, ok := f.partitionFor(field); ok && !field.IsPath() {
		f.Constants = append(f.Constants, c)
	}
	if f.Spares(field) {
		return nil
	}
	if !field.CanBeNil() {
		return noColumn
	}
	i := slices.IndexFunc(s.absences, func(a absence) bool { return a.field.Name == field.Name })
	if i < 0 {
		i, s.absences = len(s.absences), append(s.absences, absence{field: field, first: f.Name, noColumn: noColumn})
	}
	s.absences[i].files++
	return nil
}

// Finish follows the format's Examine.
func (s *Survey) Finish() error {
	for _, a := range s.absences {
		if a.files == len(s.Files)-s.empty {
			return a.noColumn
		}
		s.Note("%s is nil in the rows of %s with no such column; the first is %s",
			a.field.GoName, english.PlainPlural(a.files, "file"), a.first)
	}
	var fields []rowtype.Field
	if rowtype.IsStruct(s.Row) {
		fields = s.Format.Fields(s.Row)
	}
	for i := range s.Files {
		f := &s.Files[i]
		if s.Row.Kind() == reflect.Map && s.Row.Key().Kind() == reflect.String {
			f.Constants = f.Partition
		}
		for _, field := range fields {
			if field.IsPath() {
				f.Constants = append(f.Constants, Constant{Name: field.Name, Text: f.Name})
			}
		}
	}
	return nil
}
