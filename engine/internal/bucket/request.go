// Package bucket reads objects over HTTP and from S3, and writes them to S3. It runs only in the
// session, which relays the bytes, so credentials reach no other process.
package bucket

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	attempts   = 4
	firstPause = 100 * time.Millisecond
	// longestSilence is how long a server may neither send nor take a byte.
	longestSilence = 30 * time.Second
)

var transport = sync.OnceValue(func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression = true // ranges count the bytes as they are stored
	t.MaxIdleConnsPerHost = 64
	dial := t.DialContext
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return timedConn{conn}, nil
	}
	return t
})

// A timedConn fails once nothing has moved on it for longestSilence.
type timedConn struct{ net.Conn }

func (c timedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(longestSilence))
	return c.Conn.Read(p)
}

func (c timedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(longestSilence))
	return c.Conn.Write(p)
}

// A sendFunc makes one attempt at a request, with some further headers.
type sendFunc func(ctx context.Context, header http.Header) (*http.Response, error)

// A final error is not worth another attempt.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// A refusal is a server's answer other than success.
type refusal struct {
	status        int
	Code, Message string // S3's
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("the server answers %d %s", r.status, http.StatusText(r.status))
	if r.Code != "" {
		text += fmt.Sprintf(" (%.50s)", r.Code)
	}
	// A message about a key or a token may quote it.
	if r.Message != "" && !strings.Contains(r.Code, "Key") && !strings.Contains(r.Code, "Token") {
		text += fmt.Sprintf(": %.200q", r.Message)
	}
	return text
}

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

// exchange gives a successful response to use. It starts again, a few times, after a fault that may pass.
func exchange(ctx context.Context, send sendFunc, header http.Header, use func(*http.Response) error) error {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		err := exchangeOnce(ctx, send, header, use)
		if _, isFinal := errors.AsType[final](err); err == nil || isFinal {
			return err
		}
		if attempt == attempts {
			return fmt.Errorf("%w (tried %d times)", err, attempts)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			pause *= 3
		}
	}
}

func exchangeOnce(ctx context.Context, send sendFunc, header http.Header, use func(*http.Response) error) error {
	response, err := send(ctx, header)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err // the address may hold a token
	}
	if err == nil {
		defer response.Body.Close()
		if err := refusalOf(response); err != nil {
			return err
		}
		err = use(response)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // which readers would take for the file's end
		return errors.New("the connection was cut")
	}
	return err
}

func refusalOf(response *http.Response) error {
	status := response.StatusCode
	if status/100 == 2 {
		return nil
	}
	r := &refusal{status: status}
	_ = xml.NewDecoder(io.LimitReader(response.Body, 16<<10)).Decode(r) // only S3 says more in this way
	if status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return r
	}
	return final{r}
}

// CloseIdle ends the connections that are kept for further requests.
func CloseIdle() { transport().CloseIdleConnections() }
