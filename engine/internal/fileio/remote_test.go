package fileio_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/fileio"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

func TestAnAddressOfAnotherKindIsNotTakenForAFolder(t *testing.T) {
	for address, want := range map[string]string{
		"gs://shop/a.csv":             "only those with",
		"s3a://shop/a.csv":            "only those with",
		"ftp://a:hunter2@shop/a.csv":  "only those with",
		"s3://a:hunter2/b@shop/a.csv": "AWS_SECRET_ACCESS_KEY",
	} {
		_, _, reading := fileio.Find(t.Context(), address)
		sink := fileio.Sink{Request: files.Request{Format: csvFormat, Pattern: address}}
		_, writing := sink.Plan(reflect.TypeFor[int]())
		for _, message := range []string{fmt.Sprint(reading), fmt.Sprint(writing)} {
			if !strings.Contains(message, want) || strings.Contains(message, "hunter2") {
				t.Errorf("%s: %s", address, message)
			}
		}
	}
}

// Keep compares the path with the one that an earlier session has stored.
func TestARemoteFilesPathDependsOnlyOnItsAddressAndVersion(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"v1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("text"))
	}))
	defer server.Close()
	found, _, err := fileio.Find(t.Context(), server.URL+"/a?id=1")
	digest := sha256.Sum256([]byte(server.URL + "/a?id=1\nv1"))
	if want := fmt.Sprintf("%s/a?...#%x", server.URL, digest[:16]); err != nil || found[0].Path != want {
		t.Errorf("got %+v, want %s: %v", found, want, err)
	}
}
