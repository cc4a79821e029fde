package postgres

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// The kinds of entry that are treated in a way of their own. That of kind ddl says that its table may have changed.
const (
	entryRows     = "rows"
	entryTruncate = "truncate"
	entryMade     = "made"   // it has only the rows that follow
	entryFilled   = "filled" // it was made with too many rows to spool
	entryDropped  = "dropped"
	entryRetyped  = "retyped" // a type that the table uses was altered
	entryBreak    = "break"   // its triggers were missing, or are from here on
)

// spooled is an entry of the spool.
type spooled struct {
	XID      uint64
	At       time.Time
	Kind     string
	Relation uint32
	// File and Layout are the table's, unless Layout is empty.
	File                          uint32
	Layout                        string
	Statement, Login, Application string
	// Removed and Added are record text, or for DDL Added is JSON. They are valid only during the visit.
	Removed, Added []byte
}

// spool is a source of entries, transaction by transaction.
type spool interface {
	// each may leave out, for an outline, all rows and the entries without a layout.
	each(ctx context.Context, outline bool, visit func(*spooled) error) error
}

const spoolTable = "_uhoh.spool"

// liveSpool reads within a transaction.
type liveSpool struct {
	conn  *conn
	table string
	epoch int64
}

func (s liveSpool) each(ctx context.Context, outline bool, visit func(*spooled) error) error {
	// A second of a busy server's entries is sorted twice, which by default would be in files.
	if err := s.conn.run(ctx, "SET LOCAL work_mem = '32MB'"); err != nil {
		return err
	}
	if _, err := s.conn.Exec(ctx, "DECLARE entries NO SCROLL CURSOR FOR\n"+strings.Replace(feedSQL("entries.sql"), spoolTable, s.table, 1), s.epoch, outline); err != nil {
		return err
	}
	// As with tables, no answer on a unix socket may be much longer than its buffer.
	atOnce, most := int64(16), int64(500)
	if _, isUnix := s.conn.PgConn().Conn().RemoteAddr().(*net.UnixAddr); isUnix {
		atOnce, most = 1, 1
	}
	var e spooled
	fields := []any{&e.XID, &e.At, &e.Kind, &e.Relation, &e.File, &e.Layout, &e.Statement, &e.Login, &e.Application}
	for {
		asked := time.Now()
		found, _ := s.conn.Query(ctx, fmt.Sprintf("FETCH %d FROM entries", atOnce)) // the error comes again below
		tag, err := pgx.ForEachRow(found, append(fields, nil, nil), func() error {
			raw := found.RawValues()
			e.Removed, e.Added = raw[len(fields)], raw[len(fields)+1]
			return visit(&e)
		})
		if err != nil {
			return err
		}
		if tag.RowsAffected() < atOnce {
			return s.conn.run(ctx, "CLOSE entries")
		}
		// The server takes us for frozen if we spend seconds on one answer.
		if atOnce = min(4*atOnce, most); time.Since(asked) > 200*time.Millisecond {
			atOnce = max(1, atOnce/8)
		}
	}
}
