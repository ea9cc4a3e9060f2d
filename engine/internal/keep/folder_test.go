package keep

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnEntryWaitsOnlyForASessionThatIsLeaving(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder, id := t.TempDir(), Identity{"code": "1"}
		first, err := Open(folder, "loop", id)
		if err != nil {
			t.Fatal(err)
		}
		_, err = Open(folder, "loop", id)
		if err == nil || !strings.Contains(err.Error(), "another job or session") {
			t.Fatalf("beside a session that stays, got %v", err)
		}
		time.AfterFunc(time.Second, first.Close)
		second, err := Open(folder, "loop", id)
		if err != nil {
			t.Fatal(err)
		}
		second.Close()
	})
}
