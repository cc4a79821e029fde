package sqlite

import (
	"context"
	"errors"

	"uhoh/dbguard/sqlite/internal/btree"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/recovery"
)

// explain gives an error the class or the hint that its kind calls for.
func explain(err error) error {
	switch {
	case errors.Is(err, capi.ErrConstraint):
		return recovery.Errorf(recovery.ErrConflict, "%w", err)
	case errors.Is(err, capi.ErrForeignCode):
		return recovery.WithHint(err, "write the recovery to a script with --export, and run it in sqlite3 with the application's extension loaded")
	case errors.Is(err, capi.ErrCorrupt), errors.Is(err, btree.ErrCorrupt), errors.Is(err, livefile.ErrForeign):
		return recovery.WithHint(err, "if this was a guarded database, move the file aside and bring it back with `uhoh db restore`")
	}
	return err
}

// orCancelled replaces the error of an interrupted statement by its cause.
func orCancelled(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
