package mysql

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// storage tells an InnoDB table from another of the same name.
type storage struct {
	// id changes with TRUNCATE, and layout with an instant change of columns.
	id, layout string
}

// readStorage takes the PROCESS privilege. It misses partitioned tables, and
// those whose names InnoDB encodes.
func readStorage(ctx context.Context, c *conn) (map[string]storage, error) {
	source := "CONCAT(N_COLS, '.', TOTAL_ROW_VERSIONS) FROM information_schema.INNODB_TABLES"
	if c.mariaDB() {
		source = "N_COLS FROM information_schema.INNODB_SYS_TABLES"
	}
	listed, err := c.query(ctx, "SELECT DATABASE(), NAME, TABLE_ID, "+source+" WHERE NAME LIKE CONCAT(DATABASE(), '/%')")
	tables := map[string]storage{}
	for _, row := range listed {
		if name, ours := strings.CutPrefix(row[1], row[0]+"/"); ours {
			tables[name] = storage{row[2], row[3]}
		}
	}
	return tables, unlessRefused(err)
}

// stamp is what InnoDB remembers of a table's last change, to the second.
type stamp struct {
	storage
	created, updated string
}

// readStamps returns the stamps that exist. UPDATE_TIME is forgotten at a
// restart and on eviction from InnoDB's cache, so its absence proves nothing.
func readStamps(ctx context.Context, c *conn) (map[string]stamp, error) {
	storage, err := readStorage(ctx, c)
	if len(storage) == 0 {
		return nil, err
	}
	times, err := c.query(ctx, `SELECT TABLE_NAME, CREATE_TIME, UPDATE_TIME FROM information_schema.TABLES
		WHERE TABLE_SCHEMA = DATABASE() AND ENGINE = 'InnoDB' AND TABLE_TYPE = 'BASE TABLE'`)
	stamps := map[string]stamp{}
	for _, row := range times {
		if s := (stamp{storage[row[0]], row[1], row[2]}); s.id != "" && s.created != "" && s.updated != "" {
			stamps[row[0]] = s
		}
	}
	return stamps, err
}

// settledStamps returns the stamps that the next change is sure to move. It
// must be called before the snapshot, on a connection's first transaction.
//
// MariaDB stamps a table with the start of the transaction, and MySQL with its
// commit. Either way a stamp has settled once it is older than every open one.
func settledStamps(ctx context.Context, c *conn) (map[string]stamp, error) {
	if err := c.exec(ctx, "SET @now = NOW()", "START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
		return nil, err
	}
	// The list of transactions is cached, and is fresh only if it holds ours. Its
	// times are in the zone of the system, hence the detour through an age.
	open, err := c.queryRow(ctx, `SELECT ours IS NOT NULL, @now - INTERVAL (TIMESTAMPDIFF(SECOND, oldest, ours) + 1) SECOND
		FROM (SELECT MIN(trx_started) AS oldest, MAX(IF(trx_mysql_thread_id = CONNECTION_ID(), trx_started, NULL)) AS ours
			FROM information_schema.INNODB_TRX) AS started`)
	if err := errors.Join(unlessRefused(err), c.exec(ctx, "ROLLBACK")); err != nil || len(open) == 0 || open[0] != "1" {
		return nil, err
	}
	stamps, err := readStamps(ctx, c)
	for name, s := range stamps {
		if horizon := open[1]; s.updated >= horizon || s.created >= horizon {
			delete(stamps, name)
		}
	}
	return stamps, err
}

// unlessRefused drops the error of an optional query that the server turned down.
func unlessRefused(err error) error {
	if refused := new(serverError); errors.As(err, &refused) {
		return nil
	}
	return err
}

// digest stands for the rows of t for as long as it bears the stamp.
func (s stamp) digest(t *schemas.Table) engine.Digest {
	if s == (stamp{}) {
		return engine.Digest{}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %#v", s, t.Definition, t.Fields))
	return engine.Digest(sum[:])
}
