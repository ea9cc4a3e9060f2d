package fileio

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

// A quiet log's writer may add lines between the rotation and the signal that tells it so.
func TestAQuietFileStaysOpenAfterItsRotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "quiet.log")
		if err := os.WriteFile(path, []byte("one\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		followed, err := openTail(&Source{}, path, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer followed.file.Close()
		for _, step := range []struct {
			after          time.Duration
			matches, spent bool
		}{
			{time.Hour, true, false},
			{pollEvery, false, false},
			{lingering, false, true},
		} {
			time.Sleep(step.after)
			followed.matches = step.matches
			if err := followed.measure(); err != nil || followed.spent != step.spent {
				t.Errorf("at %+v: spent is %v, and the error %v", step, followed.spent, err)
			}
		}
	})
}
