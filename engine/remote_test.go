package engine_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.sent.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func TestFilesOnAServerAreFetchedByTheSessionAndOnlyInPart(t *testing.T) {
	for _, c := range configurations {
		t.Run(c.name, func(t *testing.T) {
			s, folder := startSession(t, c.Config), t.TempDir()
			var sent atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Query().Get("token") == "hunter2" {
					http.ServeFile(countingWriter{w, &sent}, r, filepath.Join(folder, r.URL.Path))
				}
			}))
			defer server.Close()
			s.run(fmt.Sprintf(`
type Row struct{ ID int; Text string }
folder, server := %q, %q
all := make([]Row, 20_000)
for i := range all {
	all[i] = Row{i, fmt.Sprintf("%%x", sha512.Sum512([]byte{byte(i), byte(i >> 8)}))}
}
renoir.Slice(all).WriteParquet(folder + "/a.parquet")
renoir.Slice(all).WriteCSV(folder + "/a.csv")
func even(r Row) bool { return r.ID%%2 == 0 }`, folder, server.URL))
			got := s.run(`fmt.Println(renoir.Parquet(server+"/a.parquet?token=hunter2", Row{}).Filter(even).Count())`).
				output
			info, _ := os.Stat(filepath.Join(folder, "a.parquet"))
			if got != "10000" || sent.Load() > info.Size()/5 {
				t.Errorf("counted %s, with %d of %d bytes", got, sent.Load(), info.Size())
			}
			if got := s.run(`fmt.Println(renoir.CSV(server+"/a.csv?token=hunter2", Row{}).Filter(even).Count())`).output; got != "10000" {
				t.Errorf("counted %s", got)
			}
			err := s.try(`renoir.CSV(server+"/absent.csv?token=hunter2", Row{}).Count()`).err
			if err == nil || !strings.Contains(err.Error(), "/absent.csv?...: the server answers 404") ||
				strings.Contains(err.Error(), "hunter2") {
				t.Error(err)
			}
		})
	}
}

// newBucket makes one on the server that .ci/run starts,
// and returns a function that puts an object there as another program would.
func newBucket(t *testing.T) (address string, put func(key, content string)) {
	endpoint := os.Getenv("RENOIR_TEST_S3")
	if endpoint == "" && os.Getenv("CI") == "" {
		t.Skip("set RENOIR_TEST_S3 to an S3 server's address; .ci/servers does")
	}
	none := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"ENDPOINT_URL": endpoint, "ENDPOINT_URL_S3": "",
		"ACCESS_KEY_ID": "test-key", "SECRET_ACCESS_KEY": "test-secret", "SESSION_TOKEN": "",
		"PROFILE": "", "REGION": "us-east-1", "CONFIG_FILE": none,
		"SHARED_CREDENTIALS_FILE": none, "EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv("AWS_"+name, value)
	}
	name := strings.ToLower(rand.Text())
	put = func(key, content string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPut,
			endpoint+"/"+name+key, bytes.NewReader([]byte(content)))
		request.Close = true
		request.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
		keys := aws.Credentials{AccessKeyID: "test-key", SecretAccessKey: "test-secret"}
		_ = v4.NewSigner().SignHTTP(t.Context(), keys, request, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now())
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatal(response, err)
		}
		response.Body.Close()
	}
	put("", "")
	return "s3://" + name, put
}

func TestS3(t *testing.T) {
	address, put := newBucket(t)
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 3})
	expect := func(cell, output, failure string) {
		t.Helper()
		got := s.try(cell)
		if got.output != output || (got.err != nil) != (failure != "") ||
			!strings.Contains(fmt.Sprint(got.err), failure) {
			t.Errorf("%s\ngave %+v", cell, got)
		}
	}
	s.run(fmt.Sprintf("b := %q\ntype Row struct{ Value, Year int }", address))
	expect(`renoir.Range(0, 10).WriteParquet(b + "/é t+/year=2024/part-*.parquet")
var rows []Row
renoir.Parquet(b+"/é t+", Row{}).Collect(&rows)
fmt.Println(len(rows), rows[9])`, "10 {9 2024}", "")
	expect(`renoir.Range(0, 2).Replication(renoir.One).WriteParquet(b + "/é t+/year=2024/part-*.parquet")
fmt.Println(renoir.Parquet(b+"/*/*/*.parquet", Row{}).Count())`, "2", "")
	expect(`renoir.Range(0, 2_600_000).WriteJSONLines(b + "/large.jsonl")
renoir.Range(0, 0).WriteJSONLines(b + "/empty.jsonl")
fmt.Println(renoir.JSONLines(b+"/large.jsonl", 0).Count(), renoir.Lines(b+"/empty.jsonl").Count())`, "2600000 0", "")

	put("/old.csv", "value\n1\n")
	put("/mine/p-00003.csv", "value\n1\n")
	expect(`renoir.Execute(func() { renoir.Range(0, 5).WriteCSV(b + "/old.csv"); renoir.Range(0, 5).WriteCSV(b + "/mine/p-*.csv") })`, "", "p-00003.csv would be read")
	expect(`fmt.Println(renoir.CSV(b+"/old.csv", 0).Count(), renoir.CSV(b+"/mine", 0).Count())`, "1 1", "")
	expect(`renoir.CSV(b+"/absent.csv", 0).Count()`, "", "/absent.csv: no object matches")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	expect(`renoir.Range(0, 5).WriteCSV(b + "/old.csv")`, "", "/old.csv: the server answers 403")
}
