// Package database reads the result of a query through database/sql. It runs in the
// session, where the drivers are, so a connection string never reaches another process.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/redact"
)

// A Query is a connector.Source.
type Query struct {
	Driver, DSN, Text string
	Args              []any
	RowType           reflect.Type
	// SplitBy, if not empty, names the column of integers whose range the replicas share.
	SplitBy    string
	TimeLayout string
}

// plainName matches what needs no quotes in any dialect, and so can only ever name a column.
var plainName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Check returns what is wrong with the query, without connecting.
// Its errors complete a sentence that starts with the source's name.
func (q Query) Check() error {
	drivers := sql.Drivers()
	switch {
	case len(drivers) == 0:
		return fmt.Errorf("needs the driver %q, but none has been imported", q.Driver)
	case !slices.Contains(drivers, q.Driver):
		return fmt.Errorf("needs the driver %q, but those that have been imported are %q",
			redact.Text(q.Driver), drivers)
	case q.SplitBy != "" && !plainName().MatchString(q.SplitBy):
		return fmt.Errorf("cannot split by %q: give the column a name of letters, digits and _ in the query, with AS",
			q.SplitBy)
	}
	return nil
}

// Describe implements connector.Source.
func (q Query) Describe() connector.Description {
	return connector.Description{Row: reflect.Zero(q.RowType).Interface()}
}

// Prepare implements connector.Source.
func (q Query) Prepare(ctx context.Context) (connector.Reading, error) {
	in := &input{Query: q}
	if q.SplitBy == "" {
		return connector.Reading{Input: in}, nil
	}
	r, err := q.run(ctx, fmt.Sprintf("SELECT MIN(%s), MAX(%[1]s), COUNT(*) FROM %s", q.SplitBy, q.asTable()))
	if err != nil {
		return connector.Reading{}, err
	}
	defer r.Close()
	var least, greatest sql.NullInt64
	var count int64
	if !r.Next() {
		err := errors.Join(errors.New("the database did not give the column's range"), r.Err())
		return connector.Reading{}, q.hide(err)
	}
	if err := r.Scan(&least, &greatest, &count); err != nil {
		return connector.Reading{}, fmt.Errorf("SplitBy needs a column of integers, and %s is not one", q.SplitBy)
	}
	in.least, in.greatest = least.Int64, greatest.Int64
	return connector.Reading{Input: in, Rows: count}, nil
}

// asTable lets the query end in a semicolon or a comment.
func (q Query) asTable() string {
	return "(\n" + strings.TrimRight(q.Text, "; \t\r\n") + "\n) renoir_rows"
}

// A result is open rows, and all that they hold open.
type result struct {
	*sql.Rows
	release []func() error
}

func (r *result) Close() error {
	for _, release := range slices.Backward(r.release) {
		_ = release() // only reading was done
	}
	return nil
}

// run starts a query in a read-only transaction, since a job may start again and so run it twice.
func (q Query) run(ctx context.Context, text string) (_ *result, err error) {
	r := new(result)
	defer func() {
		if err != nil {
			r.Close()
			err = q.hide(err)
		}
	}()
	db, err := sql.Open(q.Driver, q.DSN)
	if err != nil {
		return nil, fmt.Errorf("the connection string is wrong: %w", err)
	}
	r.release = append(r.release, db.Close)
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	r.release = append(r.release, conn.Close)
	query := conn.QueryContext
	if tx, err := conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}); err == nil { // some databases have none
		query = tx.QueryContext
		r.release = append(r.release, tx.Rollback)
	}
	r.Rows, err = query(ctx, text, q.Args...)
	if err != nil {
		return nil, fmt.Errorf("the query failed: %w", err)
	}
	r.release = append(r.release, r.Rows.Close)
	return r, nil
}

// hide returns an error without the password, which a driver may quote.
func (q Query) hide(err error) error {
	text := strings.ReplaceAll(err.Error(), q.DSN, redact.Text(q.DSN))
	for _, secret := range redact.Secrets(q.DSN) {
		unescaped, _ := url.PathUnescape(secret)
		for _, spelling := range []string{secret, unescaped} {
			if spelling != "" {
				text = strings.ReplaceAll(text, spelling, "***")
			}
		}
	}
	return errors.New(text)
}
