package fileio

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/charset"
	"github.com/renoir-go/renoir/engine/internal/worker/files/compressed"
	"github.com/renoir-go/renoir/engine/internal/worker/files/compressed/unxz"
	"github.com/renoir-go/renoir/engine/internal/worker/files/compressed/unzstd"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// A packing is a compression, the usual end of its files' names, and their first bytes in hexadecimal.
type packing struct {
	files.Compression
	extension string
	start     *regexp.Regexp
}

var packings = sync.OnceValue(func() []packing {
	return []packing{
		{compressed.Gzip{}, ".gz", regexp.MustCompile(`^1f8b`)},
		{compressed.Bzip2{}, ".bz2", regexp.MustCompile(`^425a683.(314159265359|177245385090)`)},
		{compressed.Zip{}, ".zip", regexp.MustCompile(`^504b(0304|0506)`)},
		{unzstd.Zstd{}, ".zst", regexp.MustCompile(`^(28b52ffd|5.2a4d18)`)},
		{unxz.XZ{}, ".xz", regexp.MustCompile(`^fd377a585a00`)},
	}
})

func (p packing) isNamedIn(path string) bool {
	return strings.EqualFold(filepath.Ext(path), p.extension)
}

// notText lists the starts of files that people take for text, and what to do with them.
var notText = sync.OnceValue(func() map[*regexp.Regexp]string {
	return map[*regexp.Regexp]string{
		regexp.MustCompile(`^d0cf11e0`):                "an Excel workbook; save it as CSV",
		regexp.MustCompile(`^5041523115`):              "a Parquet file; read it with renoir.Parquet",
		regexp.MustCompile(`^(fffe0000|0000feff)`):     "UTF-32; save it as UTF-8",
		regexp.MustCompile(`^.{514}7573746172(00|20)`): "a tar archive; unpack it",
	}
})

// detectStorage sets a text file's Compression, Decoder and Start from its first bytes and from the
// user's Encoding, if any.
func detectStorage(f files.Share, encoding string) error {
	head, err := readHead(f)
	if err != nil {
		return err
	}
	f.Compression = compressionOf(head)
	for _, p := range packings() {
		if len(head) < 2 && p.isNamedIn(f.Name) {
			return fmt.Errorf("%s is truncated: its %v data ends too early", f.Name, p.Compression)
		}
	}
	if f.Compression != nil {
		head, err = readHead(f)
		if err != nil {
			return err
		}
		if inner := compressionOf(head); inner != nil {
			return fmt.Errorf("%s is compressed twice, with %v and then %v; unpack it once",
				f.Name, inner, f.Compression)
		}
	}
	hex := fmt.Sprintf("%x", head)
	for start, what := range notText() {
		if start.MatchString(hex) {
			return fmt.Errorf("%s is %s", f.Name, what)
		}
	}
	return detectEncoding(f.File, head, encoding)
}

func compressionOf(head []byte) files.Compression {
	hex := fmt.Sprintf("%.16x", head)
	for _, p := range packings() {
		if p.start.MatchString(hex) {
			return p.Compression
		}
	}
	return nil
}

func detectEncoding(f *files.File, head []byte, encoding string) error {
	const bom = "\ufeff"
	switch {
	case encoding != "":
		f.Decoder = charset.Name(encoding)
	case bytes.HasPrefix(head, []byte(bom)):
		f.Start = int64(len(bom))
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		f.Decoder = charset.Name("utf-16")
		if f.Compression == nil && f.Size%2 != 0 {
			return fmt.Errorf("%s is truncated: it ends in the middle of a UTF-16 character", f.Name)
		}
	case bytes.Count(head, []byte{0}) > max(1, len(head)/6): // valid as UTF-8, but nobody's text
		return fmt.Errorf(`%s:1: the text is full of zero bytes, as UTF-16 without a byte-order mark is; `+
			`if it is that, pass renoir.Encoding("utf-16le") or renoir.Encoding("utf-16be")`, f.Name)
	}
	return nil
}

func readHead(f files.Share) ([]byte, error) {
	source, err := textfile.Open(f, 0)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(source, 512))
}
