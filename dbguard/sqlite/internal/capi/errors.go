package capi

import (
	"errors"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Kinds of failure that callers tell apart with [errors.Is].
var (
	ErrBusy       = errors.New("the database is locked")
	ErrConstraint = errors.New("a constraint failed")
	ErrCorrupt    = errors.New("the database is damaged")
	// ErrForeignCode marks the need for a function, collation or module that only the application has.
	ErrForeignCode = errors.New("the application's own code is needed")
)

type failure struct {
	message string
	kind    error
}

func (f failure) Error() string { return f.message }
func (f failure) Unwrap() error { return f.kind }

func (c *Conn) failure(code int32) error {
	if code == lib.SQLITE_OK {
		return nil
	}
	f := failure{message: libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.db))}
	switch code {
	case lib.SQLITE_BUSY:
		f.kind = ErrBusy
	case lib.SQLITE_CONSTRAINT, lib.SQLITE_MISMATCH:
		f.kind = ErrConstraint
	case lib.SQLITE_CORRUPT, lib.SQLITE_NOTADB:
		f.kind = ErrCorrupt
	}
	if strings.HasSuffix(f.message, " already exists") || strings.HasPrefix(f.message, "there is already ") {
		f.kind = ErrConstraint // a name is taken
	}
	for _, phrase := range []string{"no such function", "unknown function", "no such module", "no such tokenizer"} {
		if strings.Contains(f.message, phrase) {
			f.kind = ErrForeignCode
		}
	}
	return f
}

// stepFailure is failure for a running statement, where a function's message may quote a row's value.
func (c *Conn) stepFailure(code int32) error {
	err := c.failure(code)
	if code == lib.SQLITE_ERROR && !errors.Is(err, ErrForeignCode) {
		return failure{message: "an SQL expression failed on one of the rows"}
	}
	return err
}
