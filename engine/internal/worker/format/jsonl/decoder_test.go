package jsonl

import (
	"encoding/json"
	"reflect"
	"regexp"
	"testing"
	"unicode/utf8"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// widened matches what may be read here although it is no JSON.
var widened = regexp.MustCompile(`NaN|Infinity|[\x00-\x1f]`)

// longInteger matches what encoding/json may round.
var longInteger = regexp.MustCompile(`(^|[^.\d])\d{16}`)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,null,{}],"b\u00e9":"\ud83d\ude00\ud83d\n\/"}`,
		`[1,]`, `{"a":1,"a":{"b":2}}`, `01`, `1e999`, `"\x"`, ` -0 `, `0.1234567890123456789`,
	} {
		f.Add([]byte(seed))
	}
	decoder := NewDecoder(reflect.TypeFor[any](), "", new(scalar.Arena))
	f.Fuzz(func(t *testing.T, text []byte) {
		var got, want any
		err, wantErr := decoder.Decode(unsafe.Pointer(&got), text), json.Unmarshal(text, &want)
		switch {
		case !utf8.Valid(text) || longInteger.Match(text) || wantErr != nil && widened.Match(text):
		case (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want):
			t.Fatalf("got %#v, %v; encoding/json gives %#v, %v", got, err, want, wantErr)
		}
	})
}
