package files

import (
	"reflect"

	"github.com/renoir-go/renoir/internal/common/condition"
)

// A Demand is what a job needs of a source's rows. The zero one is for all of them, whole.
type Demand struct {
	// Unread lists the fields of the rows' struct at which nothing looks.
	Unread []int
	// Rows holds for every row that the job does not drop at once.
	Rows condition.Condition
}

// A Columnar is a format that can leave out what a job does not need. It passes over
// the Input's Unread fields, and each File's Skipped groups of rows.
type Columnar interface {
	// GroupsToSkip returns the groups in which no row meets a condition, and the number of all groups.
	GroupsToSkip(whole Share, row reflect.Type, rows condition.Condition) (skipped []int, all int, err error)
}
