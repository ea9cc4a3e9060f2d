package interp

import (
	"context"
	"fmt"
	"strconv"

	"github.com/renoir-go/renoir/display/present"
)

func (s *Session) listJobs(context.Context, string) error {
	var rows [][]string
	for _, job := range s.engine.Jobs() {
		at := fmt.Sprintf("%s:%d", job.At.File, job.At.Line)
		rows = append(rows, []string{strconv.Itoa(job.Number), at, job.State, rounded(job.Took).String(), job.Detail})
	}
	if len(rows) == 0 {
		s.say("no job has been started in the background; renoir.Start does that")
		return nil
	}
	s.out.Show(present.Table([]string{"Job", "Started in", "State", "Time", "Detail"}, rows))
	return nil
}
