// Package charset decodes text that is not UTF-8. Only jobs that read such a file link it.
package charset

import (
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/renoir-go/renoir/engine/connector"
)

func init() { connector.Register(Name("")) }

// A Name is one that browsers know an encoding by, such as "windows-1252". It is a files.Decoder.
type Name string

// Known reports whether the name stands for an encoding that can be read.
func (name Name) Known() bool {
	encoding, err := htmlindex.Get(string(name))
	usual, _ := htmlindex.Name(encoding)
	// Browsers refuse some encodings, and read any text in them as one U+FFFD.
	return err == nil && usual != "replacement"
}

// Decode returns the text as UTF-8. A byte-order mark outranks the name, which must be Known.
func (name Name) Decode(text io.Reader) io.Reader {
	encoding, _ := htmlindex.Get(string(name))
	return transform.NewReader(text, unicode.BOMOverride(encoding.NewDecoder()))
}

// Encode returns ASCII text as it is written in the encoding, which must be Known or else empty, for UTF-8.
func (name Name) Encode(ascii string) []byte {
	if name == "" {
		return []byte(ascii)
	}
	encoding, _ := htmlindex.Get(string(name))
	encoded, _ := encoding.NewEncoder().Bytes([]byte(ascii))
	return encoded
}
