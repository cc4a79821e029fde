package mysql

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"uhoh/schemas"
)

// writeSettings turns off foreign keys, which also stops cascades, and whatever
// would make the server build a table other than as it is told.
const writeSettings = `SET foreign_key_checks = 0, unique_checks = 1, sql_notes = 0
	/*!80002 , explicit_defaults_for_timestamp = 1 */ /*M!101000 , explicit_defaults_for_timestamp = 1 */
	/*M!100304 , system_versioning_alter_history = KEEP */`

// statement is one step of a recovery.
type statement struct {
	sql string
	// compound says that sql may hold semicolons.
	compound bool
	// cleanup says that it runs even after the recovery was cancelled.
	cleanup bool
	// permanent says that it changes the user's database beyond a rollback.
	permanent bool
	// rows, unless zero, is how many rows it must change.
	rows int64
	// warnings, unless zero, is how many warnings it may raise.
	warnings int
}

// runner takes statements: a connection runs them, and a script prints them.
type runner interface {
	run(statement) error
}

func run(out runner, statements ...string) error {
	for _, sql := range statements {
		if err := out.run(statement{sql: sql}); err != nil {
			return err
		}
	}
	return nil
}

// change runs DDL on something of the user's.
func change(out runner, sql string) error { return out.run(statement{sql: sql, permanent: true}) }

// andThen runs cleanup whether or not there was an error, and returns the first.
func andThen(out runner, err error, cleanup string) error {
	if cleanupErr := out.run(statement{sql: cleanup, cleanup: true}); err == nil {
		return cleanupErr
	}
	return err
}

// during says what was being done when err happened.
func during(verb string, id schemas.ID, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", verb, id, err)
}

// liveRunner runs statements on a connection. It heeds cancellation only between
// them: the driver would cancel by hanging up, which gives up the locks while
// triggers are off.
type liveRunner struct {
	ctx  context.Context
	conn *conn
	// changed says that a permanent statement has run.
	changed bool
}

func (r *liveRunner) run(s statement) error {
	if err := r.ctx.Err(); err != nil && !s.cleanup && !r.changed {
		return err
	}
	ctx := context.WithoutCancel(r.ctx)
	affected, err := r.conn.affect(ctx, s.sql)
	if err != nil {
		return err
	}
	r.changed = r.changed || s.permanent
	if s.rows > 0 && affected != s.rows {
		return fmt.Errorf("a statement changed %d rows instead of %d", affected, s.rows)
	}
	if s.warnings == 0 {
		return nil
	}
	row, err := r.conn.queryRow(ctx, "SELECT @@warning_count")
	if err != nil {
		return err
	}
	if raised, err := strconv.Atoi(row[0]); err != nil || raised > s.warnings {
		return errors.New("a value does not fit its column")
	}
	return nil
}
