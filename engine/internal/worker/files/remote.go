package files

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/renoir-go/renoir/engine/connector"
)

func init() { connector.Register(relayed{}) }

// A Remote fetches the bytes of a file that lies on a server. It may hold credentials, and so never leaves the session.
type Remote interface {
	ReadAt(ctx context.Context, p []byte, offset int64) (int, error)
}

// relayed takes a Remote's place on other hosts, which ask the session.
type relayed struct{}

func (relayed) ReadAt(context.Context, []byte, int64) (int, error) {
	return 0, errors.New("only the session can fetch it")
}

// Portable returns the input as other hosts get it.
func (in Input) Portable() Input {
	in.Files = slices.Clone(in.Files)
	for i := range in.Files {
		if in.Files[i].Remote != nil {
			in.Files[i].Remote = relayed{}
		}
	}
	return in
}

// A request takes long, so a file that is read in order is fetched in stretches that grow up to the largest.
const firstFetch, largestFetch = 64 << 10, 8 << 20

// Fetched returns a remote file's content, given a way to fetch stretches of it. That is for one goroutine.
func (f *File) Fetched(fetch func(p []byte, offset int64) (int, error)) Content {
	return &fetched{file: f, fetch: fetch}
}

type fetched struct {
	file   *File
	fetch  func(p []byte, offset int64) (int, error)
	held   []byte
	offset int64 // of held
}

func (c *fetched) Close() error { return nil }

func (c *fetched) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= c.file.Size {
			return n, io.EOF
		}
		if at < c.offset || at >= c.offset+int64(len(c.held)) {
			if err := c.load(at, len(p)-n); err != nil {
				return n, err
			}
		}
		n += copy(p[n:], c.held[at-c.offset:])
	}
	return n, nil
}

func (c *fetched) load(at int64, wanted int) error {
	if c.file.ReadInOrder {
		wanted = max(wanted, firstFetch)
		if at == c.offset+int64(len(c.held)) {
			wanted = max(wanted, 2*len(c.held))
		}
	}
	length := int(min(int64(wanted), largestFetch, c.file.Size-at))
	c.held, c.offset = slices.Grow(c.held[:0], length), at
	if n, err := c.fetch(c.held[:length], at); n < length {
		return err
	}
	c.held = c.held[:length]
	return nil
}
