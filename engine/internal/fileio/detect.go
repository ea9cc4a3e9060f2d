package fileio

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/charset"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// notText lists the starts of files that people take for text, and what to do with them.
var notText = sync.OnceValue(func() map[*regexp.Regexp]string {
	return map[*regexp.Regexp]string{
		regexp.MustCompile(`^504b0304`):                "a ZIP archive or a spreadsheet; unpack it, or save it as CSV",
		regexp.MustCompile(`^d0cf11e0`):                "an Excel workbook; save it as CSV",
		regexp.MustCompile(`^5041523115`):              "a Parquet file; read it with renoir.Parquet",
		regexp.MustCompile(`^28b52ffd`):                "compressed with zstd; only gzip is read",
		regexp.MustCompile(`^fd377a585a00`):            "compressed with xz; only gzip is read",
		regexp.MustCompile(`^425a683.314159265359`):    "compressed with bzip2; only gzip is read",
		regexp.MustCompile(`^(fffe0000|0000feff)`):     "UTF-32; save it as UTF-8",
		regexp.MustCompile(`^.{514}7573746172(00|20)`): "a tar archive; unpack it",
	}
})

// detectStorage sets a text file's Gzip, Decoder and Start from its first bytes and from the user's Encoding, if any.
func detectStorage(f files.Share, encoding string) error {
	head, err := readHead(f)
	if err != nil {
		return err
	}
	f.Gzip = bytes.HasPrefix(head, []byte("\x1f\x8b")) || len(head) < 2 && strings.HasSuffix(strings.ToLower(f.Name), ".gz")
	if f.Gzip {
		head, err = readHead(f)
		if err != nil {
			return err
		}
	}
	hex := fmt.Sprintf("%x", head)
	for start, what := range notText() {
		if start.MatchString(hex) {
			return fmt.Errorf("%s is %s", f.Name, what)
		}
	}
	const bom = "\ufeff"
	switch {
	case encoding != "":
		f.Decoder = charset.Name(encoding)
	case bytes.HasPrefix(head, []byte(bom)):
		f.Start = int64(len(bom))
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		f.Decoder = charset.Name("utf-16")
		if !f.Gzip && f.Size%2 != 0 {
			return fmt.Errorf("%s is truncated: it ends in the middle of a UTF-16 character", f.Name)
		}
	case bytes.Count(head, []byte{0}) > max(1, len(head)/6): // valid as UTF-8, but nobody's text
		return fmt.Errorf(`%s:1: the text is full of zero bytes, as UTF-16 without a byte-order mark is; `+
			`if it is that, pass renoir.Encoding("utf-16le") or renoir.Encoding("utf-16be")`, f.Name)
	}
	return nil
}

func readHead(f files.Share) ([]byte, error) {
	source, err := textfile.Open(f.File, f.Content, 0)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(source, 512))
}
