package state

import (
	"fmt"
	"strconv"
	"strings"
)

// A Size is a number of bytes that users write as 256MB or 4GB. A kilobyte has 1,024.
type Size int64

// LeastBudget leaves room for the batches that are under way.
const LeastBudget Size = 16 << 20

func (s Size) String() string {
	unit, name := Size(1<<20), "MB"
	if s >= 1<<30 && s%(256<<20) == 0 {
		unit, name = 1<<30, "GB"
	}
	return strconv.FormatFloat(float64(s)/float64(unit), 'f', -1, 64) + name
}

// Set reads a budget, in whole megabytes.
func (s *Size) Set(text string) error {
	const megabytes = 1 << 20
	upper := strings.ToUpper(strings.TrimSpace(text))
	number := strings.TrimRight(upper, "KMGTIB")
	unit := strings.TrimSuffix(strings.TrimSuffix(upper[len(number):], "B"), "I")
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	bytes := amount * map[string]float64{"K": 1 << 10, "M": megabytes, "G": 1 << 30, "T": 1 << 40}[unit]
	if err != nil || !(bytes >= float64(LeastBudget) && bytes < 1<<60) {
		return fmt.Errorf("a memory budget is a size of at least %v, such as 256MB or 4GB; this is %q",
			LeastBudget, text)
	}
	*s = Size(bytes) / megabytes * megabytes
	return nil
}
