package bucket

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"

	"github.com/renoir-go/renoir/internal/common/tempdir"
)

// An Object is a file on a server, as it was when it was found.
type Object struct {
	// Name is its address as Shown.
	Name string
	Size int64
	// Version changes when the contents do.
	Version string

	get  sendFunc
	copy *os.File // of all of it, if the server cannot give ranges of one version
}

// Find returns the objects that an address stands for, in the order of their names.
func Find(ctx context.Context, address string) ([]*Object, error) {
	if IsS3(address) {
		return findInBucket(ctx, address)
	}
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return nil, errors.New("of addresses, only those with https://, http:// and s3:// can be read")
	}
	client := &http.Client{Transport: transport(), CheckRedirect: checkRedirect}
	o := &Object{Name: Shown(address), get: func(ctx context.Context, header http.Header) (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, final{errors.New("it is not a valid address")}
		}
		request.Header = header.Clone()
		return client.Do(request)
	}}
	return []*Object{o}, o.describe(ctx)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const mostRedirects = 10
	if len(earlier) > mostRedirects {
		return final{errors.New("the server redirects without end")}
	}
	next.Header.Del("Referer") // which would show a token in the query to the next server
	return nil
}

func rangeHeader(offset int64, length int) http.Header {
	return http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+int64(length)-1)}}
}

// rangeOf returns where a response's bytes start, and the size of the whole, which is -1 if it does not say.
func rangeOf(response *http.Response) (start, size int64) {
	var end int64
	if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, &end, &size); err != nil {
		return 0, -1
	}
	return start, size
}

func versionOf(response *http.Response) string {
	if tag := response.Header.Get("ETag"); tag != "" {
		return strings.Trim(tag, `"`)
	}
	return response.Header.Get("Last-Modified")
}

// describe asks for a first byte rather than for the headers, since a signed address allows only GET.
func (o *Object) describe(ctx context.Context) error {
	err := exchange(ctx, o.get, rangeHeader(0, 1), func(response *http.Response) error {
		if response.StatusCode != http.StatusPartialContent {
			return o.download(response)
		}
		_, o.Size = rangeOf(response)
		o.Version = versionOf(response)
		return nil
	})
	isEmpty := hasStatus(err, http.StatusRequestedRangeNotSatisfiable)
	if isEmpty || err == nil && (o.Size < 0 || o.Version == "") {
		return exchange(ctx, o.get, http.Header{}, o.download)
	}
	return err
}

// download keeps the contents in a temporary file, for as long as the object is in use.
func (o *Object) download(response *http.Response) error {
	file, err := os.CreateTemp(os.Getenv(tempdir.Variable), "renoir-download-")
	if err != nil {
		return final{err}
	}
	_ = os.Remove(file.Name()) // Windows refuses while it is open
	runtime.AddCleanup(o, func(file *os.File) {
		file.Close()
		os.Remove(file.Name())
	}, file)
	digest := sha256.New()
	o.Size, err = io.Copy(io.MultiWriter(file, digest), response.Body)
	o.copy, o.Version = file, fmt.Sprintf("%x", digest.Sum(nil))
	return err
}

var errChanged = final{errors.New("it changed while the job ran")}

// ReadAt is that of io.ReaderAt, with one request. It fails if the object is no longer the one that was found.
func (o *Object) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	defer runtime.KeepAlive(o)
	if o.copy != nil {
		return o.copy.ReadAt(p, offset)
	}
	wanted := p[:max(0, min(int64(len(p)), o.Size-offset))]
	var err error
	if len(wanted) > 0 {
		err = exchange(ctx, o.get, rangeHeader(offset, len(wanted)), func(response *http.Response) error {
			return o.readRange(response, wanted, offset)
		})
	}
	switch {
	case hasStatus(err, http.StatusRequestedRangeNotSatisfiable):
		return 0, errChanged
	case err != nil:
		return 0, err
	case len(wanted) < len(p):
		return len(wanted), io.EOF
	}
	return len(p), nil
}

func (o *Object) readRange(response *http.Response, p []byte, offset int64) error {
	start, size := rangeOf(response)
	if response.StatusCode == http.StatusOK {
		size = response.ContentLength
	}
	switch {
	case versionOf(response) != o.Version || size != o.Size:
		return errChanged
	case start != offset:
		return final{errors.New("the server sent other bytes than it was asked for")}
	}
	_, err := io.ReadFull(response.Body, p)
	return err
}
