package postgres

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
)

var errGaveWay = recovery.Errorf(engine.ErrRetry, "the read kept giving way to schema changes")

// code returns the SQLSTATE of err, or "".
func code(err error) string {
	var e *pgconn.PgError
	if errors.As(err, &e) {
		return e.Code
	}
	return ""
}

func isMissing(err error) bool {
	var connecting *pgconn.ConnectError
	return errors.As(err, &connecting) && code(err) == "3D000"
}

// isLockWait covers lock_timeout, statement_timeout and a deadlock.
func isLockWait(err error) bool {
	c := code(err)
	return c == "55P03" || c == "57014" || c == "40P01"
}

// isSpoiled reports whether concurrent DDL can explain err: something that the
// snapshot lists is gone from the live catalog.
func isSpoiled(err error) bool {
	c := code(err)
	return c == "42P01" || c == "3F000" || c == "42704" || c == "42703" || c == "42883" || c == "XX000"
}

// subjectOf returns the words of a statement up to the name of its object, which hold no values.
func subjectOf(statement string) string {
	return regexp.MustCompile(`^(?:CREATE|ALTER|DROP)(?: [A-Z]+)+ (?:"[^"]*"|[^\s("'])+`).FindString(statement)
}

var copyContext = regexp.MustCompile(`^COPY (.*?), line \d+(?:, column (.*?): )?`)

// tidy makes one line of a driver's error, without the values that some messages quote.
func tidy(err error) error {
	var e *pgconn.PgError
	var connecting *pgconn.ConnectError
	switch {
	case errors.Is(err, errGaveWay):
		return errGaveWay
	case !errors.As(err, &e) && errors.As(err, &connecting):
		lines := strings.Split(connecting.Unwrap().Error(), "\n")
		return oneLine{"cannot connect: " + strings.TrimSpace(lines[len(lines)-1]), err}
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, pgconn.ErrConnClosed), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE),
		e != nil && strings.HasPrefix(e.Code, "57P") && !errors.As(err, &connecting):
		return oneLine{engine.ErrConnectionLost.Error(), errors.Join(err, engine.ErrConnectionLost)}
	case e == nil:
		return err
	case errors.As(err, &connecting):
		return oneLine{"cannot connect: " + e.Message, err}
	case strings.HasPrefix(e.Code, "22"), strings.HasPrefix(e.Code, "P0"):
		place := ""
		if m := copyContext.FindStringSubmatch(e.Where); m != nil {
			place = " in " + strings.TrimSuffix(m[1]+"."+m[2], ".")
		}
		return oneLine{fmt.Sprintf("the server refused a value%s (SQLSTATE %s)", place, e.Code), err}
	}
	return oneLine{e.Message, err}
}

type oneLine struct {
	message string
	cause   error
}

func (e oneLine) Error() string { return e.message }
func (e oneLine) Unwrap() error { return e.cause }
