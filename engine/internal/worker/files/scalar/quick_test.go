package scalar

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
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
				if x, read := LeadingFloat([]byte(decimal+tail), LikelyPoint); length > 0 &&
					(x != wantFloat || read != len(decimal)) {
					t.Fatalf("%q gives %v, of %d bytes", decimal+tail, x, read)
				}
			}
		}
	}
}

func TestShortcutsAgreeWithTheLongWays(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50_000 {
		x := float64(random.Int64N(1<<random.IntN(53))+1) / powersOfTen[random.IntN(7)] * float64(1-2*random.IntN(2))
		if got, want := string(AppendFloat(nil, x, 64)), strconv.FormatFloat(x, 'f', -1, 64); got != want {
			t.Fatalf("wrote %s for %s", got, want)
		}

		text := time.Unix(random.Int64N(1e10), random.Int64N(1e9)).UTC().AppendFormat(nil, time.RFC3339Nano)
		text[random.IntN(len(text))] = "0123456789 :-.Z+"[random.IntN(16)]
		text = text[:1+random.IntN(len(text))]
		if got, ok := parseISO(text); ok {
			want, err := new(timeParser).parse(append([]byte(" "), text...)) // the space keeps it from the shortcut
			if err != nil || got != want {
				t.Fatalf("read %s as %v, want %v, %v", text, got, want, err)
			}
		}
	}
}
