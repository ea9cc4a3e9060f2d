package host

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/view"
	"github.com/renoir-go/renoir/engine"
)

// Stats returns an item that shows what each replica of a job's blocks did.
// Bars compare the replicas of a block, so that skew stands out.
func Stats(stats *engine.Stats) view.Item {
	if stats == nil {
		return item.Plain("no job has run yet")
	}
	const mostBlocks = 60
	hosts := map[string]bool{}
	for _, block := range stats.Blocks {
		for _, r := range block.Replicas {
			hosts[r.Host] = true
		}
	}
	var stack item.Stack
	for i, block := range stats.Blocks[:min(len(stats.Blocks), mostBlocks)] {
		heading := fmt.Sprintf("%d: %s", i+1, strings.Join(block.Operators, " → "))
		stack = append(stack, item.Heading(heading), replicaTable(block.Replicas, len(hosts) > 1))
		if note := skew(block.Replicas); note != "" {
			stack = append(stack, item.Caption(note))
		}
		stack = append(stack, item.Space{})
	}
	if more := len(stats.Blocks) - mostBlocks; more > 0 {
		stack = append(stack, item.Caption(text.Plural(more, "more block")+" left out"))
	}
	total := "interpreted, " + text.Duration(stats.Took)
	if stats.Mode == engine.Native {
		total = "native, " + text.Duration(stats.Took)
	}
	if stats.Build > 0 {
		total += ", of which " + text.Duration(stats.Build) + " to compile"
	}
	return append(stack, item.Caption(total))
}

func replicaTable(replicas []engine.ReplicaStats, withHosts bool) *table.Table {
	index, host := table.Column{Name: "Replica", Numeric: true}, table.Column{Name: "Host"}
	in, out := table.Column{Name: "In", Numeric: true, Pinned: true}, table.Column{Name: "Out", Numeric: true}
	busy := table.Column{Name: "Busy", Numeric: true, Pinned: true}
	var elements, times []float64
	for i, r := range replicas {
		index.Add(strconv.Itoa(i))
		host.Add(r.Host)
		// Equal widths line the blocks' tables up.
		in.Add(text.Right(text.Count(r.In), len("1,000,000")))
		out.Add(text.Right(text.Count(r.Out), len("1,000,000")))
		busy.Add(text.Right(text.Duration(r.Busy), len("10.0 ms")))
		elements, times = append(elements, float64(r.In)), append(times, float64(r.Busy))
	}
	columns := []table.Column{index}
	if withHosts {
		columns = append(columns, host)
	}
	return &table.Table{Columns: append(columns, in, bars(elements), out, busy, bars(times))}
}

func bars(amounts []float64) table.Column {
	most := 1.0
	for _, amount := range amounts {
		most = max(most, amount)
	}
	c := table.Column{Bars: make([]float64, len(amounts))}
	for i, amount := range amounts {
		c.Bars[i] = amount / most
	}
	return c
}

// skew remarks on a block in which one replica gets far more than its share.
func skew(replicas []engine.ReplicaStats) string {
	const enough, tolerated = 100, 1.25
	var total, most int64
	busiest := 0
	for i, r := range replicas {
		if total += r.In; r.In > most {
			busiest, most = i, r.In
		}
	}
	times := float64(most) * float64(len(replicas)) / float64(total)
	if total < enough || times < tolerated {
		return ""
	}
	return fmt.Sprintf("skewed: replica %d has %.0f%% of the elements, %.1f times its share", busiest, 100*float64(most)/float64(total), times)
}
