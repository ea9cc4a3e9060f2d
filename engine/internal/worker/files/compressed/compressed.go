// Package compressed has the kinds of files.Compression that the standard library reads.
package compressed

import (
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

func init() {
	connector.Register(Gzip{})
	connector.Register(Bzip2{})
	connector.Register(Zip{})
}

const bufferSize = 64 << 10

// Gzip reads members one after another, and like the gzip command passes over zeros after them.
type Gzip struct{}

func (Gzip) String() string { return "gzip" }

func (Gzip) Decompress(packed *io.SectionReader) (io.Reader, error) {
	m := &members{packed: bufio.NewReaderSize(packed, bufferSize)}
	return m, m.open()
}

type members struct {
	packed *bufio.Reader
	member gzip.Reader
}

func (m *members) open() error {
	err := m.member.Reset(m.packed)
	m.member.Multistream(false)
	return err
}

func (m *members) Read(p []byte) (int, error) {
	n, err := m.member.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	for {
		next, err := m.packed.ReadByte()
		if err != nil {
			return n, err
		}
		if next != 0 {
			return n, errors.Join(m.packed.UnreadByte(), m.open())
		}
	}
}

// Bzip2 is a files.Compression.
type Bzip2 struct{}

func (Bzip2) String() string { return "bzip2" }

func (Bzip2) Decompress(packed *io.SectionReader) (io.Reader, error) {
	return bzip2.NewReader(bufio.NewReaderSize(packed, bufferSize)), nil
}

// Zip reads an archive's only file.
type Zip struct{}

func (Zip) String() string { return "zip" }

func (Zip) Decompress(packed *io.SectionReader) (io.Reader, error) {
	archive, err := zip.NewReader(packed, packed.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	entries := slices.DeleteFunc(archive.File, func(f *zip.File) bool { // folders, and what macOS adds
		return strings.HasSuffix(f.Name, "/") || strings.HasPrefix(f.Name, "__MACOSX/") ||
			path.Base(f.Name) == ".DS_Store"
	})
	isWorkbookPart := func(f *zip.File) bool { return f.Name == "[Content_Types].xml" || f.Name == "content.xml" }
	const encrypted = 1
	switch {
	case slices.ContainsFunc(entries, isWorkbookPart):
		return nil, files.Refusal("is a spreadsheet; save it as CSV")
	case len(entries) != 1:
		return nil, files.Refusal(fmt.Sprintf("is a zip archive of %d files, not of one; unpack it first",
			len(entries)))
	case entries[0].Flags&encrypted != 0:
		return nil, files.Refusal("is a zip archive with a password; unpack it first")
	}
	entry, err := entries[0].Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, files.Refusal("is a zip archive with another compression than Deflate; unpack it first")
	}
	return entry, err
}
