package bucket

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func readAll(t *testing.T, address string, between func()) (string, error) {
	found, err := Find(t.Context(), address)
	if err != nil {
		return "", err
	}
	between()
	p := make([]byte, found[0].Size)
	n, err := found[0].ReadAt(t.Context(), p, 0)
	return string(p[:n]), err
}

func TestEveryKindOfServerGivesTheSameBytes(t *testing.T) {
	var requests atomic.Int32
	for name, handler := range map[string]func(w http.ResponseWriter, r *http.Request, text string){
		"ranges": func(w http.ResponseWriter, r *http.Request, text string) {
			http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(text))
		},
		"no version": func(w http.ResponseWriter, r *http.Request, text string) {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
		},
		"no ranges": func(w http.ResponseWriter, _ *http.Request, text string) { fmt.Fprint(w, text) },
		"unsteady": func(w http.ResponseWriter, r *http.Request, text string) {
			if requests.Add(1)%2 == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(text))
		},
	} {
		for _, text := range []string{"", "some text"} {
			address := serve(t, func(w http.ResponseWriter, r *http.Request) { handler(w, r, text) })
			if got, err := readAll(t, address, func() {}); got != text || err != nil {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestFaultsNameTheirCauseAndNoSecret(t *testing.T) {
	var version atomic.Int64
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/changing":
			http.ServeContent(w, r, "", time.Unix(1e9+version.Load(), 0), strings.NewReader("text"))
		case "/cut":
			w.Header().Set("Content-Length", "100")
		case "/down":
			panic(http.ErrAbortHandler)
		default:
			http.NotFound(w, r)
		}
	})
	for path, want := range map[string]string{
		"/changing": "changed", "/cut": "cut (tried 4 times)", "/down": "cut", "/absent": "404",
	} {
		secret := strings.Replace(address, "//", "//ann:hunter2@", 1) + path + "?token=hunter2"
		_, err := readAll(t, secret, func() { version.Add(1) })
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") ||
			Shown(secret) != address+path+"?..." {
			t.Errorf("%s: %v", Shown(secret), err)
		}
	}
}

// useEndpoint leaves the library nothing to find but what the test has set up.
func useEndpoint(t *testing.T, endpoint, profile string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	file := filepath.Join(t.TempDir(), "settings")
	if err := os.WriteFile(file, []byte("[default]\n"+profile), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", file)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	t.Setenv("AWS_ENDPOINT_URL", endpoint)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT",
		serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the metadata address was asked") }))
}

func TestListingsArePagedAndFollowTheRulesForPaths(t *testing.T) {
	keys := []string{
		"t/", "t/.hidden", "t/_SUCCESS", "t/_temporary/0/x.csv", "t/a.csv", "t/b.csv", "t/y=1/c.csv", "tt/d.csv",
	}
	useEndpoint(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("list-type") ||
			!strings.Contains(r.Header.Get("Authorization"), "Credential=from-profile/") {
			http.NotFound(w, r)
			return
		}
		at, _ := strconv.Atoi(r.URL.Query().Get("continuation-token"))
		fmt.Fprintf(w, "<R><IsTruncated>%t</IsTruncated><NextContinuationToken>%d</NextContinuationToken>",
			at+1 < len(keys), at+1)
		if strings.HasPrefix(keys[at], r.URL.Query().Get("prefix")) {
			fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>1</Size></Contents>", keys[at])
		}
		fmt.Fprint(w, "</R>")
	}), "aws_access_key_id = from-profile\naws_secret_access_key = secret\n")
	for pattern, want := range map[string]string{
		"t": "t/a.csv t/b.csv t/y=1/c.csv", "t/*": "t/a.csv t/b.csv",
		"t/y=*": "t/y=1/c.csv", "**/[cx].csv": "t/y=1/c.csv", "u*": "",
	} {
		found, err := Find(t.Context(), "s3://b/"+pattern)
		var got []string
		for _, o := range found {
			got = append(got, strings.TrimPrefix(o.Name, "s3://b/"))
		}
		if !slices.Equal(got, strings.Fields(want)) || (err != nil) != (want == "") {
			t.Errorf("%s matches %q: %v", pattern, got, err)
		}
	}
}

func TestNoSpellingOfAnAddressShowsItsSecret(t *testing.T) {
	for address, want := range map[string]string{
		"https://ann:hun/ter2@example.org/a.csv":  "https://example.org/a.csv",
		"https://ann:hun?t@er2@example.org/a?t=2": "https://example.org/a?...",
		"https://example.org?mail=a@b":            "https://example.org?...",
		"http://[::1]:80/@scope/a.csv":            "http://[::1]:80/@scope/a.csv",
		"ftp://ann:hunter2@example.org/a.csv":     "ftp://example.org/a.csv",
		"s3://key:hun/ter2@shop/a.csv":            "s3://shop/a.csv",
		"s3://shop/50%/a@b?.csv":                  "s3://shop/50%/a@b?.csv",
		"C://a@b?":                                "C://a@b?",
	} {
		if got := Shown(address); got != want {
			t.Errorf("%s is shown as %s", address, got)
		}
	}
}

func TestARedirectTakesNoSecretAlong(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Referer(), r.Header["Authorization"])
	})
	first := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusFound) })
	address := strings.Replace(first, "//", "//ann:hunter2@", 1) + "/a?token=hunter2"
	if got, err := readAll(t, address, func() {}); got != "[]" || err != nil {
		t.Errorf("the other server got %s: %v", got, err)
	}
}

func TestAnUploadThatBreaksOffIsTakenBack(t *testing.T) {
	requests := make(chan string, 2*attempts)
	useEndpoint(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.RawQuery
		switch r.Method {
		case http.MethodPost:
			fmt.Fprint(w, "<R><UploadId>7</UploadId></R>")
		case http.MethodPut:
			w.WriteHeader(http.StatusInternalServerError)
		}
	}), "")
	_, err := Stage(t.Context(), "s3://b/out", io.NewSectionReader(strings.NewReader("text"), 0, 4))
	var got []string
	for len(requests) > 0 {
		got = append(got, <-requests)
	}
	want := []string{"POST uploads=", "PUT partNumber=1&uploadId=7", "DELETE uploadId=7"}
	if !strings.Contains(fmt.Sprint(err), "500") || !slices.Equal(slices.Compact(got), want) {
		t.Errorf("the server got %q: %v", got, err)
	}
}
