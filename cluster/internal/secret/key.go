// Package secret holds the cluster key and all that is derived from it.
package secret

import (
	"bytes"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
)

// Variable names the environment variable that may hold the key.
const Variable = "RENOIR_CLUSTER_KEY"

// ErrNoKey says that neither a file nor the variable was given.
var ErrNoKey = errors.New("no cluster key: give -key-file or set " + Variable + " (`renoir-repl keygen` makes a key)")

// A key's text is its format's prefix, then 32 random bytes and 4 bytes of
// their SHA-256 in URL-safe base 64. The checksum tells a key that was cut or
// mistyped from the key of another cluster.
const (
	prefix       = "renoir-key-1."
	keyBytes     = 32
	sumBytes     = 4
	maxFileBytes = 4096
)

// holdsKey reports whether text contains the start of a key in any format.
func holdsKey(text string) bool {
	return strings.Contains(text, "renoir-key-") && keyStart().MatchString(text)
}

var keyStart = lazy.Regexp(`renoir-key-\d+\.[\w-]{16}`)

// A Key admits its holder to a cluster. Only Text reveals it: under every fmt
// verb it prints as a placeholder.
type Key struct {
	// Behind a pointer, which fmt does not follow in unexported fields.
	bytes *[keyBytes]byte
}

// Generate makes a new key.
func Generate() Key {
	key := Key{new([keyBytes]byte)}
	_, _ = rand.Read(key.bytes[:]) // documented never to fail
	return key
}

// Text is the key as users store it.
func (k Key) Text() string {
	sum := sha256.Sum256(k.bytes[:])
	return prefix + base64.RawURLEncoding.EncodeToString(append(k.bytes[:], sum[:sumBytes]...))
}

// Format implements fmt.Formatter.
func (Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[cluster key]") }

// Parse reads a key's text. Its errors never quote the text.
func Parse(text string) (Key, error) {
	// Some editors on Windows start a file with a byte order mark.
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	body, ok := strings.CutPrefix(text, prefix)
	if !ok && holdsKey(text) && !strings.Contains(text, prefix) {
		return Key{}, errors.New("the cluster key is from a later release of Renoir; upgrade this one")
	}
	if !ok {
		return Key{}, errors.New("this is not a cluster key; `renoir-repl keygen` makes one")
	}
	raw, err := base64.RawURLEncoding.DecodeString(body)
	if err == nil && len(raw) == keyBytes+sumBytes {
		if sum := sha256.Sum256(raw[:keyBytes]); bytes.Equal(sum[:sumBytes], raw[keyBytes:]) {
			return Key{(*[keyBytes]byte)(raw)}, nil
		}
	}
	return Key{}, errors.New("the cluster key is damaged; copy it again, whole")
}

// Load reads the key from a file or, if path is empty, from the environment.
func Load(path string) (Key, error) {
	source, text := Variable, os.Getenv(Variable)
	if path != "" {
		content, err := readFile(path)
		if err != nil {
			return Key{}, err
		}
		source, text = path, content
	} else if text == "" {
		return Key{}, ErrNoKey
	}
	key, err := Parse(text)
	if err != nil {
		return Key{}, fmt.Errorf("%s: %w", source, err)
	}
	return key, nil
}

// CheckArgument refuses a key that was typed where something else belongs,
// before a message or a kernelspec can repeat it.
func CheckArgument(what, value string) error {
	if holdsKey(value) {
		return fmt.Errorf("%s must not be the cluster key itself: "+
			"keep the key in a file for -key-file, or in %s", what, Variable)
	}
	return nil
}

func readFile(path string) (string, error) {
	if err := CheckArgument("-key-file", path); err != nil {
		return "", err
	}
	file, err := os.Open(path)
	var content []byte
	if err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && openToOthers(info) {
			return "", fmt.Errorf("other users can read or change the cluster key in %s, whose mode is %04o: "+
				"run `chmod 600 %[1]s`, or make a new key if they may have seen this one", path, info.Mode().Perm())
		}
		content, err = io.ReadAll(io.LimitReader(file, maxFileBytes))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("cannot read the cluster key from %s: %w", path, pathErr.Err)
	}
	return string(content), err
}

// Gossip is the AES-256 key for membership messages.
func (k Key) Gossip() []byte { return k.derive("gossip") }

func (k Key) derive(purpose string) []byte {
	derived, err := hkdf.Key(sha256.New, k.bytes[:], nil, "renoir 1 "+purpose, keyBytes)
	if err != nil {
		panic(err) // only for lengths that SHA-256 cannot give
	}
	return derived
}
