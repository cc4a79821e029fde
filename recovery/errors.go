package recovery

import (
	"errors"
	"fmt"
)

// Errors that callers tell apart with [errors.Is].
var (
	// ErrUsage marks a request that cannot be understood as given.
	ErrUsage = errors.New("invalid request")
	// ErrConflict marks a recovery that changed nothing because it clashes with later work.
	ErrConflict = errors.New("conflicts with later work")
	// ErrRefused marks work that was not done because it needs a consent that it lacks.
	ErrRefused = errors.New("refused")
	// ErrNotFound marks a missing event, state or source.
	ErrNotFound = errors.New("not found")
	// ErrDamaged marks stored data that cannot be read back.
	ErrDamaged = errors.New("damaged")
	// ErrNewer marks stored data that only a later uhoh can read.
	ErrNewer = errors.New("written by a newer uhoh")
)

type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// WithHint attaches the next thing to try to err. A hint that is already there
// wins, because it was written closer to the cause.
func WithHint(err error, hint string) error {
	if err == nil || Hint(err) != "" {
		return err
	}
	return hinted{err, hint}
}

// Hint returns the advice attached to err, or "".
func Hint(err error) string {
	var h hinted
	if errors.As(err, &h) {
		return h.hint
	}
	return ""
}

type classified struct {
	error
	class error
}

func (c classified) Unwrap() []error { return []error{c.error, c.class} }

// Errorf formats an error that matches class under [errors.Is] without
// repeating the class's own text.
func Errorf(class error, format string, args ...any) error {
	return classified{fmt.Errorf(format, args...), class}
}
