package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/database"
)

// SQL returns the rows of a query, as values of row's type, through a driver of database/sql that has been imported.
// A field takes the column with the name in its `sql:"name"` tag, or else with its own, ignoring case, spaces, _ and -.
// Each job runs the query anew, in a read-only transaction. The options are [Args], [SplitBy] and [TimeLayout].
//
//	type Order struct {
//		ID    int
//		Total *float64 // nil for NULL
//	}
//	renoir.SQL("pgx", os.Getenv("SHOP"), "SELECT id, total FROM orders", Order{})
func SQL(driver, dsn, query string, row any, options ...Option) *Stream {
	c := newCall("SQL")
	switch row.(type) {
	case nil, Option:
		c.refuse("takes a value of the rows' type after the query, such as Row{}; this is %s", c.describe(row))
	}
	source := database.Query{Driver: driver, DSN: dsn, Text: query, RowType: reflect.TypeOf(row)}
	for name, value := range c.options(options, "Args", "SplitBy", "TimeLayout") {
		switch name {
		case "Args":
			source.Args = value.([]any)
		case "SplitBy":
			source.SplitBy = value.(string)
		case "TimeLayout":
			source.TimeLayout = c.timeLayout(value.(string))
		}
	}
	if err := source.Check(); err != nil {
		c.refuse("%w", err)
	}
	return newStream(c.from(source))
}

// Args gives the values for a query's placeholders. They reach the database apart from its text, so none needs quoting.
//
//	renoir.SQL("pgx", dsn, "SELECT * FROM orders WHERE city = $1", Order{}, renoir.Args("L'Aquila"))
func Args(values ...any) Option { return Option{"Args", append([]any{}, values...)} }

// SplitBy has each replica run the query for its own range of a column of integers, on a connection of its own.
// The rows then come in no particular order.
//
//	renoir.SQL("pgx", dsn, "SELECT * FROM orders", Order{}, renoir.SplitBy("id"))
func SplitBy(column string) Option { return Option{"SplitBy", column} }
