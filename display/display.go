// Package display shows values, streams, loops and charts under a cell.
package display

import (
	"fmt"

	"github.com/renoir-go/renoir/display/host"
	"github.com/renoir-go/renoir/display/internal/screen"
)

// Show shows each value under the cell.
func Show(values ...any) {
	for _, v := range values {
		screen.Output().Show(host.Text(fmt.Sprint(v)))
	}
}
