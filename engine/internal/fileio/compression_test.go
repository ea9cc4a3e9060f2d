package fileio_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

func zipped(namesAndTexts ...string) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for i := 0; i < len(namesAndTexts); i += 2 {
		w, _ := archive.Create(namesAndTexts[i])
		_, _ = io.WriteString(w, namesAndTexts[i+1])
	}
	archive.Close()
	return b.String()
}

func fromHex(text string) string {
	data, _ := hex.DecodeString(text)
	return string(data)
}

func TestCompressions(t *testing.T) {
	const text = "a\nb\n"
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	for name, packed := range map[string]string{
		"gzip": gzipped(text),
		"zstd": string(encoder.EncodeAll([]byte(text), nil)),
		// Go has no writers for these two. They come from Python's bz2 and lzma.
		"bzip2": fromHex("425a68393141592653593c854112000001410000103000200030cc0c7a8271772453850903c8541120"),
		"xz": fromHex("fd377a585a000004e6d6b4460200210116000000742fe5a3010003610a620a00" +
			"448e2cb5ada0cdac00011c046f2c9cc11fb6f37d010000000004595a"),
	} {
		expectRows(t, source(t, linesFormat, packed), "a", "b")
		expectRows(t, source(t, linesFormat, packed+packed), "a", "b", "a", "b")
		for end := 10; end < len(packed); end++ {
			mentions(t, readWith[string](t, source(t, linesFormat, packed[:end]), 1).err, "in is truncated", name)
		}
	}
	expectRows(t, source(t, linesFormat, gzipped(text)+strings.Repeat("\x00", 700)), "a", "b")
	expectError[string](t, source(t, linesFormat, gzipped(text)+"more text than a header has"), "damaged gzip")
	expectError[string](t, source(t, linesFormat, gzipped(gzipped(text))), "compressed twice")
	expectError[string](t, source(t, linesFormat, "\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00"), "256 MiB")

	expectRows(t, source(t, linesFormat, zipped("data/", "", "data/a.txt", text, "__MACOSX/._a.txt", "junk")), "a", "b")
	expectError[string](t, source(t, linesFormat, zipped("a", text, "b", text)), "2 files")
	expectError[string](t, source(t, linesFormat, zipped("[Content_Types].xml", "", "xl/workbook.xml", "")),
		"spreadsheet")
}

func TestEndlessBlankLinesCanBeInterrupted(t *testing.T) {
	bomb := strings.Repeat(gzipped(strings.Repeat("\n", 4<<20)), 2000)
	for format, start := range map[files.Format]string{csvFormat: strings.Repeat("n\n", 300), jsonFormat: ""} {
		in, _, err := prepare[string](t, source(t, format, gzipped(start)+bomb), false)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		reader := files.NewReader(ctx, in, reflect.TypeFor[string](), 0, 1, files.Disk{})
		if _, err := reader.Read(make([]string, 1000)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v: got %v", format, err)
		}
		cancel()
		reader.Close()
	}
}

func TestLongRowsMakeShortBatches(t *testing.T) {
	text := strings.Repeat(`"`+strings.Repeat("x", 1<<20)+"\"\n", 8)
	for _, format := range []files.Format{linesFormat, csvFormat, jsonFormat} {
		in, _, err := prepare[string](t, source(t, format, text, options{NoHeader: true}), false)
		if err != nil {
			t.Fatal(err)
		}
		reader := files.NewReader(t.Context(), in, reflect.TypeFor[string](), 0, 1, files.Disk{})
		if n, err := reader.Read(make([]string, 1000)); n != 4 || err != nil {
			t.Errorf("%v: got %d rows, %v", format, n, err)
		}
		reader.Close()
	}
}

func TestAFileThatIsRewrittenInMidJob(t *testing.T) {
	old := strings.Repeat("old\n", 50_000)
	for _, c := range []struct {
		offset     int
		text, want string
	}{
		{len(old), "appended\n", ""},
		{0, strings.Repeat("new\n", 50_000), "rewritten"},
		{0, strings.Repeat("new\n", 60_000), "rewritten"},
		{100_000, "new\n", "rewritten"},
	} {
		request := source(t, linesFormat, old)
		err := os.Chtimes(request.Pattern, time.Time{}, time.Unix(1e9, 0))
		in, _, prepareErr := prepare[string](t, request, false)
		if err != nil || prepareErr != nil {
			t.Fatal(err, prepareErr)
		}
		reader := files.NewReader(t.Context(), in, reflect.TypeFor[string](), 0, 1, files.Disk{})
		rows := make([]string, 1000)
		_, err = reader.Read(rows)
		file, _ := os.OpenFile(request.Pattern, os.O_WRONLY, 0)
		_, _ = file.WriteAt([]byte(c.text), int64(c.offset))
		file.Close()
		for err == nil {
			_, err = reader.Read(rows)
		}
		reader.Close()
		if c.want != "" {
			mentions(t, err, request.Pattern, c.want)
		} else if !errors.Is(err, io.EOF) {
			t.Errorf("a file that has grown gives %v", err)
		}
	}
}
