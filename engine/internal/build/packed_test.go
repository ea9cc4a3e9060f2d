package build

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestEveryStoragePackageIsListed(t *testing.T) {
	var found []string
	for name, text := range engineModule().files {
		folder := modulePath + "/" + path.Dir(name)
		if strings.HasPrefix(folder, internalPath+"files/") && bytes.Contains(text, []byte("connector.Register(")) {
			found = append(found, folder)
		}
	}
	slices.Sort(found)
	found = slices.Compact(found)
	if !slices.Equal(found, storagePackages) {
		t.Errorf("these register types: %q", found)
	}
}
