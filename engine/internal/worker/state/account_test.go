package state

import (
	"strings"
	"testing"
)

func TestTheLargestTablesMakeRoom(t *testing.T) {
	var budget Budget
	budget.Set(Share{Job: 200 << 20, Host: 400 << 20})
	megabytes := func(n int64) func() int64 { return func() int64 { return n << 20 } }
	large, small := budget.NewAccount("large"), budget.NewAccount("small")
	if large.MustSpill(megabytes(90)) || small.MustSpill(megabytes(20)) || budget.HasRoom(1) {
		t.Error("a table that fitted, or a small one, must spill; or buffers still have room")
	}
	if !large.MustSpill(megabytes(90)) {
		t.Error("the large table need not spill")
	}
	if err := large.Require(megabytes(370), "why"); err != nil {
		t.Error(err)
	}
	err := large.Require(megabytes(390), "why")
	if err == nil || !strings.Contains(err.Error(), "400MB") || small.Require(megabytes(20), "") != nil {
		t.Errorf("beyond the host's budget the large table gets %v, or the small one fails", err)
	}
	large.Release()
	outlier := []int64{1 << 40, 1 << 20}
	if small.MustSpill(func() (bytes int64) { bytes, outlier = outlier[0], outlier[1:]; return bytes }) {
		t.Error("one wild estimate makes a table spill")
	}
	if !budget.HasRoom(50<<20) || budget.HasRoom(51<<20) {
		t.Error("buffers do not get a quarter of the share")
	}
}

func TestSizesAsUsersWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"256MB": "256MB", "4GB": "4GB", "1.5 gb": "1.5GB", "2048m": "2GB",
		"1GiB": "1GB", "1.1GB": "1126MB", "1TB": "1024GB",
		"256": "", "1MB": "", "-1GB": "", "GB": "", "4BG": "", "nanGB": "", "1e30GB": "", "": "",
	} {
		var size Size
		if err := size.Set(text); (err != nil) != (want == "") || err == nil && size.String() != want {
			t.Errorf("%q gives %v, %v", text, size, err)
		}
	}
}
