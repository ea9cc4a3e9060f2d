package prepare

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/text"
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

// detectEncoding sets the file's Gzip, Encoding and Start from its first bytes.
func detectEncoding(f files.Share) error {
	head, err := readHead(f)
	if err != nil {
		return err
	}
	if f.Gzip = bytes.HasPrefix(head, []byte("\x1f\x8b")) || len(head) < 2 && strings.HasSuffix(strings.ToLower(f.Name), ".gz"); f.Gzip {
		if head, err = readHead(f); err != nil {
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
	case bytes.HasPrefix(head, []byte(bom)):
		f.Start = int64(len(bom))
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		f.Encoding, f.Start = files.UTF16LE, int64(len(bom))
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		f.Encoding, f.Start = files.UTF16BE, int64(len(bom))
	default:
		f.Encoding = encodingByZeros(head)
	}
	return nil
}

func readHead(f files.Share) ([]byte, error) {
	source, err := text.Open(f.File, f.Content, 0)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(source, 512))
}

// legacySample returns, as it will be read, the first word near the file's start
// that is not UTF-8. Only its user can tell Windows-1252 from other old encodings.
func legacySample(f files.Share) string {
	const searched, longest = 64 << 10, 30
	source, err := text.Open(f.File, f.Content, 0)
	if err != nil || f.Encoding != files.Bytes {
		return ""
	}
	head, _ := io.ReadAll(io.LimitReader(source, searched)) // the readers will report a fault
	if len(head) == searched {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	if utf8.Valid(head) {
		return ""
	}
	for word := range bytes.FieldsFuncSeq(head, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;|\"", r) }) {
		if !utf8.Valid(word) {
			return fmt.Sprintf("%.*s", longest, text.Repair(word))
		}
	}
	return ""
}

// encodingByZeros recognises UTF-16 that has no byte-order mark: each ASCII
// character in it has a zero byte, always on the same side.
func encodingByZeros(head []byte) files.Encoding {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case len(head)%2 != 0 || max(zeros[0], zeros[1]) <= max(1, len(head)/6):
	case zeros[1] > 8*zeros[0]:
		return files.UTF16LE
	case zeros[0] > 8*zeros[1]:
		return files.UTF16BE
	}
	return files.Bytes
}
