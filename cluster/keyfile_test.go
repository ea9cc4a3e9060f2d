//go:build unix

package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/cluster/internal/secret"
)

func TestKeyFileThatOthersCanReadIsRefused(t *testing.T) {
	path := newKeyFile(t)
	for mode, refused := range map[os.FileMode]bool{0o600: false, 0o400: false, 0o640: true, 0o604: true, 0o602: true} {
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
		_, err := secret.Load(path)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "chmod 600 "+path) {
			t.Errorf("mode %o: %v", mode, err)
		}
	}
}

func TestKeygenMakesItsFilePrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Chmod(0o644); err != nil { // as a shell's > usually makes it
		t.Fatal(err)
	}
	cluster.KeygenCommand(nil, file, os.Stderr)
	if _, err := secret.Load(path); err != nil {
		t.Error(err)
	}
}
