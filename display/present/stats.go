package present

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/view"
)

// Stats returns an item that shows what each replica of a job's blocks did.
// Bars compare elements within a block, so that skew stands out, and times
// over the whole job, so that the skew that matters does.
func Stats(stats *engine.Stats) view.Item {
	const mostBlocks = 60
	hosts, busiest := map[string]bool{}, time.Duration(1)
	for _, block := range stats.Blocks {
		for _, r := range block.Replicas {
			hosts[r.Host], busiest = true, max(busiest, r.Busy)
		}
	}
	var stack item.Stack
	for i, block := range stats.Blocks[:min(len(stats.Blocks), mostBlocks)] {
		heading := fmt.Sprintf("%d: %s", i+1, strings.Join(block.Operators, " → "))
		stack = append(stack, item.Heading(heading), replicaTable(block.Replicas, len(hosts) > 1, busiest))
		if block.Unread != "" {
			stack = append(stack, item.Caption("left unread: "+block.Unread))
		}
		if note := skew(block.Replicas); note != "" {
			stack = append(stack, item.Caption(note))
		}
		stack = append(stack, item.Space{})
	}
	if more := len(stats.Blocks) - mostBlocks; more > 0 {
		stack = append(stack, item.Caption(english.Plural(more, "more block")+" left out"))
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

func replicaTable(replicas []engine.ReplicaStats, withHosts bool, busiest time.Duration) *table.Table {
	const countWidth, timeWidth = len("100,000,000"), len("10.0 ms")
	var (
		index          = table.Column{Name: "Replica", Numeric: true}
		host           = table.Column{Name: "Host"}
		in             = table.Column{Name: "In", Numeric: true, Pinned: true, MinWidth: countWidth}
		out            = table.Column{Name: "Out", Numeric: true, MinWidth: countWidth}
		busy           = table.Column{Name: "Busy", Numeric: true, Pinned: true, MinWidth: timeWidth}
		inBar, busyBar table.Column
	)
	most := int64(1)
	for _, r := range replicas {
		most = max(most, r.In)
	}
	for i, r := range replicas {
		index.Add(strconv.Itoa(i))
		host.Add(r.Host)
		in.Add(english.Count(r.In))
		out.Add(english.Count(r.Out))
		busy.Add(text.Duration(r.Busy))
		inBar.Bars = append(inBar.Bars, float64(r.In)/float64(most))
		busyBar.Bars = append(busyBar.Bars, float64(r.Busy)/float64(busiest))
	}
	columns := []table.Column{index}
	if withHosts {
		columns = append(columns, host)
	}
	return &table.Table{Columns: append(columns, in, inBar, out, busy, busyBar)}
}

// skew remarks on a block in which one replica gets far more than its share.
func skew(replicas []engine.ReplicaStats) string {
	const enough, tolerated = 100, 1.25
	var total, most int64
	busiest := 0
	for i, r := range replicas {
		total += r.In
		if r.In > most {
			busiest, most = i, r.In
		}
	}
	times := float64(most) * float64(len(replicas)) / float64(total)
	if total < enough || times < tolerated {
		return ""
	}
	return fmt.Sprintf("skewed: replica %d has %.0f%% of the elements, %.1f times its share",
		busiest, 100*float64(most)/float64(total), times)
}
