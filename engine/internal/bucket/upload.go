package bucket

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// An Upload is an object whose bytes are on the server, but which nobody sees until Commit.
type Upload struct {
	bucket *bucket
	key    string
	id     string // empty once committed
	parts  []uploadedPart
}

type uploadedPart struct {
	PartNumber int
	ETag       string
}

// writerHeader marks the objects that Stage has written.
const writerHeader = "X-Amz-Meta-Renoir"

// Stage sends contents for an s3:// address. If it fails, it leaves nothing behind.
func Stage(ctx context.Context, address string, contents *io.SectionReader) (*Upload, error) {
	b, key, err := openBucket(ctx, address)
	if err != nil {
		return nil, err
	}
	var started struct {
		UploadID string `xml:"UploadId"`
	}
	start := b.request(http.MethodPost, key, url.Values{"uploads": {""}}, nil)
	err = exchange(ctx, start, http.Header{writerHeader: {"1"}}, func(response *http.Response) error {
		return xml.NewDecoder(response.Body).Decode(&started)
	})
	if err != nil {
		return nil, b.explain(err)
	}
	u := &Upload{bucket: b, key: key, id: started.UploadID}
	const usualPart, mostParts = 16 << 20, 10_000
	size := contents.Size()
	part := make([]byte, min(size, max(usualPart, size/mostParts+1)))
	for offset := int64(0); offset < size || len(u.parts) == 0; offset += int64(len(part)) {
		part = part[:min(int64(len(part)), size-offset)]
		_, err = io.ReadFull(contents, part)
		if err == nil {
			err = u.send(ctx, part)
		}
		if err != nil {
			u.Discard()
			return nil, err
		}
	}
	return u, nil
}

func (u *Upload) send(ctx context.Context, part []byte) error {
	number := len(u.parts) + 1
	query := url.Values{"uploadId": {u.id}, "partNumber": {strconv.Itoa(number)}}
	put := u.bucket.request(http.MethodPut, u.key, query, part)
	return exchange(ctx, put, nil, func(response *http.Response) error {
		u.parts = append(u.parts, uploadedPart{number, response.Header.Get("ETag")})
		return nil
	})
}

// Commit makes the object appear whole, in the place of any earlier one.
func (u *Upload) Commit(ctx context.Context) error {
	list, _ := xml.Marshal(struct {
		XMLName xml.Name `xml:"CompleteMultipartUpload"`
		Part    []uploadedPart
	}{Part: u.parts})
	var outcome struct{ Code, Message string } // S3 may answer 200, and then an error
	if err := u.bucket.call(ctx, http.MethodPost, u.key, url.Values{"uploadId": {u.id}}, list, &outcome); err != nil {
		return err
	}
	if outcome.Code != "" {
		return errors.New("the server could not put it together: " + outcome.Code)
	}
	u.id = ""
	return nil
}

// Discard has the server drop the bytes, unless they have been committed. It also works after an interrupt.
func (u *Upload) Discard() {
	if u.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	// If this fails, the bytes still stay unseen.
	_ = u.bucket.call(ctx, http.MethodDelete, u.key, url.Values{"uploadId": {u.id}}, nil, nil)
	u.id = ""
}

// Look reports whether there is an object at an s3:// address, and whether Stage wrote it.
func Look(ctx context.Context, address string) (exists, own bool, err error) {
	b, key, err := openBucket(ctx, address)
	if err != nil {
		return false, false, err
	}
	err = exchange(ctx, b.request(http.MethodHead, key, nil, nil), nil, func(response *http.Response) error {
		own = response.Header.Get(writerHeader) != ""
		return nil
	})
	if hasStatus(err, http.StatusNotFound) {
		return false, false, nil
	}
	return err == nil, own, b.explain(err)
}

// Remove deletes the object at an s3:// address.
func Remove(ctx context.Context, address string) error {
	b, key, err := openBucket(ctx, address)
	if err != nil {
		return err
	}
	return b.call(ctx, http.MethodDelete, key, nil, nil, nil)
}
