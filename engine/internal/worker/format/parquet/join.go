package parquet

import (
	"io"
	"os"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// A part is a whole file that an encoder has written, and that is being changed.
type part struct {
	*openFile
	file *os.File
}

func openParts(all []*os.File) (parts []part, err error) {
	for _, file := range all {
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		opened, err := open(files.Share{File: &files.File{Name: "a part", Size: info.Size()}, Content: file})
		if err != nil {
			return nil, err
		}
		if _, err := file.Seek(opened.dataEnd, io.SeekStart); err != nil {
			return nil, err
		}
		parts = append(parts, part{opened, file})
	}
	return parts, nil
}

// rewriteFooter follows the last data, at which the file must stand.
func (p part) rewriteFooter() error {
	length, err := writeFooter(p.file, &p.footer)
	if err != nil {
		return err
	}
	return p.file.Truncate(p.dataEnd + int64(length))
}

// Join copies the others' row groups as they are, and writes a footer that lists them all.
func (Format) Join(first *os.File, others []*os.File) error {
	parts, err := openParts(slices.Concat([]*os.File{first}, others))
	if err != nil {
		return err
	}
	whole := parts[0]
	for _, p := range parts[1:] {
		start, err := p.file.Seek(int64(len(magic)), io.SeekStart)
		if err != nil {
			return err
		}
		if _, err := io.CopyN(first, p.file, p.dataEnd-start); err != nil {
			return err
		}
		for _, group := range p.RowGroups {
			for i := range group.Columns {
				group.Columns[i].Metadata.DataPageOffset += whole.dataEnd - start
			}
		}
		whole.RowGroups = append(whole.RowGroups, p.RowGroups...)
		whole.NumRows += p.NumRows
		whole.dataEnd += p.dataEnd - start
	}
	return whole.rewriteFooter()
}
