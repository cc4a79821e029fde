package tree

import (
	"context"

	"uhoh/recovery"
)

// Saved is a state of a SQLite file.
type Saved struct {
	State recovery.State
	// Gap says what the state leaves out, if anything.
	Gap string
}

// Databases guards the SQLite files of a folder, which are never copied as
// files: a copy of one that is in use may be torn. Paths are absolute.
type Databases interface {
	// Capture returns the database as it is now, and starts to guard it if need be.
	Capture(ctx context.Context, path string) (Saved, error)
	// Last returns the newest state that holds anything of a database that has gone, or zero.
	Last(ctx context.Context, path string) Saved
	// Describe says what going from one state to another would do, or "" if they hold the same.
	Describe(ctx context.Context, from, to recovery.Ref) (string, error)
	// Restore returns the database to a state, from nothing if need be.
	Restore(ctx context.Context, path string, state recovery.State) error
	// Remove calls unlink, and records that the database went on purpose.
	Remove(ctx context.Context, path string, unlink func() error) error
}

// SQLiteLogs are the suffixes of the files that SQLite keeps beside a database.
var SQLiteLogs = []string{"-wal", "-shm", "-journal"}

// TempPrefix starts the name of a file that a restore has not finished writing.
const TempPrefix = ".uhoh-tmp-"
