package bucket

import (
	"net/url"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
)

// A scheme has at least two letters, since one names a drive on Windows.
var schemeStart = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+]+://`)

// IsAddress reports whether a path names a place on a server, even by a scheme that is not supported.
func IsAddress(path string) bool { return schemeStart().MatchString(path) }

// IsS3 reports whether a path is in a bucket.
func IsS3(path string) bool { return strings.HasPrefix(path, "s3://") }

// Shown returns a path for messages and for other hosts: an address loses its user, password and query.
func Shown(path string) string {
	if !IsAddress(path) {
		return path
	}
	scheme, rest, _ := strings.Cut(path, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	if _, err := url.Parse("//" + authority); err != nil { // as when a password has a slash in it
		authority = rest
	}
	rest = rest[strings.LastIndex(authority, "@")+1:]
	if start, _, hasQuery := strings.Cut(rest, "?"); hasQuery && !IsS3(path) { // in a bucket, ? is a wildcard
		rest = start + "?..."
	}
	return scheme + "://" + rest
}

// WithoutPassword returns an address that still tells its object from all others, as Shown does not.
func WithoutPassword(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Redacted()
}
