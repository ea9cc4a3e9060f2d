package renoir

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/internal/common/english"
)

// narrowing returns a plan.Node's Narrow for an input. Before a source has been examined, that has no files yet.
func narrowing(ctx context.Context, whole files.Input) func(*plan.Node, files.Demand) {
	format, isColumnar := whole.Format.(files.Columnar)
	if !isColumnar || whole.SkipBadRows { // which rows are bad must not depend on the job
		return nil
	}
	return func(n *plan.Node, demand files.Demand) {
		if n.Local != nil {
			return
		}
		in := whole
		in.Unread, in.Files = demand.Unread, slices.Clone(whole.Files)
		var parts []string
		if len(in.Unread) > 0 {
			all := english.PlainPlural(n.Value.NumField(), "field")
			parts = append(parts, fmt.Sprintf("%d of %s", len(in.Unread), all))
		}
		if demand.Rows.RulesOut() {
			parts = append(parts, skipGroups(ctx, format, in.Files, n, demand)...)
		}
		n.Unread = plan.Unread{Fields: in.Unread, Summary: strings.Join(parts, " and ")}
		if len(in.Files) > 0 {
			encodeInto[connector.Input](n, in.Portable())
		}
	}
}

// skipGroups sets the files' Skipped, and says what that comes to, if to anything.
func skipGroups(
	ctx context.Context, format files.Columnar, all []files.File, n *plan.Node, demand files.Demand,
) []string {
	if len(all) == 0 {
		return []string{"the row groups that Filter rules out"}
	}
	skipped, groups := 0, 0
	for i := range all {
		f := &all[i]
		content, err := files.Disk{Context: ctx}.Open(f)
		if err != nil {
			continue // the job will meet this fault, and any below, when it reads the file
		}
		var count int
		f.Skipped, count, _ = format.GroupsToSkip(files.Share{File: f, Content: content}, n.Value, demand.Rows)
		content.Close()
		skipped, groups = skipped+len(f.Skipped), groups+count
	}
	if skipped == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of %s", skipped, english.PlainPlural(groups, "row group"))}
}
