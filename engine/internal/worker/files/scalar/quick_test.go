package scalar

import (
	"strconv"
	"testing"
)

func TestLeadingNumbersEndAtAnyByte(t *testing.T) {
	const digits = "9081726354091827"
	for length := range len(digits) - 1 {
		for end := range 256 {
			if isDigit(byte(end)) || end == '.' || end == '-' {
				continue
			}
			for _, rest := range []string{"", "12345678"} {
				whole, decimal := digits[:length], digits[:length/2]+"."+digits[length/2:length]
				tail := string([]byte{byte(end)}) + rest
				want, _ := strconv.ParseInt(whole, 10, 64)
				if n, read := LeadingInt([]byte(whole + tail)); n != want || read != length {
					t.Fatalf("%q gives %d, of %d bytes", whole+tail, n, read)
				}
				wantFloat, _ := strconv.ParseFloat(decimal, 64)
				if x, read := LeadingFloat([]byte(decimal+tail), LikelyPoint); length > 0 && (x != wantFloat || read != len(decimal)) {
					t.Fatalf("%q gives %v, of %d bytes", decimal+tail, x, read)
				}
			}
		}
	}
}
