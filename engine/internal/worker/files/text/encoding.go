package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// windows1252 holds the characters for 0x80 to 0x9F. The others are their own code points.
var windows1252 = []rune("€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ")

// Repair returns a copy of raw lines as UTF-8.
func Repair(lines []byte) []byte { return appendRepaired(nil, lines) }

// appendRepaired appends lines as UTF-8, reading those that are not as
// Windows-1252. Deciding line by line gives the same text wherever the file is
// split, and however late its first accent comes.
func appendRepaired(dst, lines []byte) []byte {
	for len(lines) > 0 {
		_, rest := CutLine(lines)
		line := lines[:len(lines)-len(rest)]
		lines = rest
		if utf8.Valid(line) {
			dst = append(dst, line...)
			continue
		}
		mixed := mostlyUTF8(line)
		for len(line) > 0 {
			r, size := utf8.DecodeRune(line)
			if size == 1 || !mixed {
				r, size = rune(line[0]), 1
				if 0x80 <= r && r < 0xa0 {
					r = windows1252[r-0x80]
				}
			}
			dst, line = utf8.AppendRune(dst, r), line[size:]
		}
	}
	return dst
}

// mostlyUTF8 tells UTF-8 with a stray byte from Windows-1252, where a pair such
// as ß“ happens to be valid UTF-8.
func mostlyUTF8(line []byte) bool {
	score := 0
	for len(line) > 0 {
		r, size := utf8.DecodeRune(line)
		switch {
		case r < utf8.RuneSelf:
		case size == 1:
			score--
		case size == 2 && r > 0xff:
			score++
		default:
			score += 2
		}
		line = line[size:]
	}
	return score > 0
}

type utf16Reader struct {
	file    *files.File
	source  *bufio.Reader
	buffer  []byte
	decoded []byte
}

func (r *utf16Reader) Read(p []byte) (int, error) {
	if len(r.decoded) == 0 {
		if err := r.decode(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.decoded)
	r.decoded = r.decoded[n:]
	return n, nil
}

func (r *utf16Reader) decode() error {
	raw, err := r.source.Peek(r.source.Size())
	if err != nil && (len(raw) == 0 || !errors.Is(err, io.EOF)) {
		return err
	}
	unit := func(i int) rune {
		if r.file.Encoding == files.UTF16BE {
			return rune(raw[i])<<8 | rune(raw[i+1])
		}
		return rune(raw[i+1])<<8 | rune(raw[i])
	}
	r.buffer = r.buffer[:0]
	used := 0
	for ; used+2 <= len(raw); used += 2 {
		c := unit(used)
		if 0xd800 <= c && c < 0xdc00 {
			if used+4 > len(raw) {
				break
			}
			if c = utf16.DecodeRune(c, unit(used+2)); c != utf8.RuneError {
				used += 2
			}
		}
		r.buffer = utf8.AppendRune(r.buffer, c)
	}
	if used == 0 {
		return fmt.Errorf("%s is truncated: it ends in the middle of a UTF-16 character", r.file.Name)
	}
	r.decoded = r.buffer
	_, err = r.source.Discard(used)
	return err
}
