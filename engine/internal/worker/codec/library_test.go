package codec

import "testing"

func TestAModuleWithoutADotIsNotStandard(t *testing.T) {
	for path, want := range map[string]bool{
		"time": true, "net/netip": true, "internal/sync": true, "sync": true,
		"": false, "main": false, "command-line-arguments": false, "golang.org/x/text": false,
		"shop": false, "shop/orders": false, "syn": false,
	} {
		if got := isStandardBeside(path, []string{"shop", "syn", ""}); got != want {
			t.Errorf("%q is standard: got %v, want %v", path, got, want)
		}
	}
}
