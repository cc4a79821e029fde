package mysql

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"uhoh/recovery"
	"uhoh/schemas"
)

const lockPause = 20 * time.Millisecond

func lockStatement(read, write []schemas.ID) string {
	var locks []string
	for _, id := range read {
		locks = append(locks, quoteName(id.Name)+" READ")
	}
	for _, id := range write {
		locks = append(locks, quoteName(id.Name)+" WRITE")
	}
	if len(locks) == 0 {
		return ""
	}
	return "LOCK TABLES " + strings.Join(locks, ", ")
}

// lock takes all locks or none. The application queues behind a lock that is
// waited for, so no try waits more than a second. It can also be chosen as the
// victim of a deadlock with one, so MariaDB first tries without waiting at all.
func (s *session) lock(ctx context.Context, read, write []schemas.ID) error {
	if err := s.locking.exec(ctx, "SET autocommit = 0, lock_wait_timeout = 1"); err != nil {
		return err
	}
	timeout := s.database.options.LockTimeout
	for sql, start := lockStatement(read, write), time.Now(); sql != ""; time.Sleep(lockPause) {
		try := sql
		if s.locking.mariaDB() && time.Since(start) < timeout/2 {
			try += " NOWAIT"
		}
		err := s.locking.exec(ctx, try)
		if err == nil {
			break
		}
		if !hasCode(err, busyCodes...) || time.Since(start) >= timeout {
			return s.explain(ctx, fmt.Errorf("lock the tables: %w", err), append(read[:len(read):len(read)], write...)...)
		}
	}
	return s.locking.exec(ctx, s.database.lockTimeoutSetting())
}

// lockName is at most 64 characters, whatever the database is called.
func (s *session) lockName() string {
	sum := sha256.Sum256([]byte(s.database.name))
	return fmt.Sprintf("'uhoh recovery %x'", sum[:16])
}

// excludeOthers makes this the only recovery in the database, and so the owner
// of every scratch object in it.
func (s *session) excludeOthers(ctx context.Context) error {
	row, err := s.locking.queryRow(ctx, fmt.Sprintf("SELECT GET_LOCK(%s, @@lock_wait_timeout), IS_USED_LOCK(%[1]s)", s.lockName()))
	if err != nil || row[0] == "1" {
		return err
	}
	return recovery.WithHint(errors.New("timed out waiting for another recovery of this database, on connection "+row[1]),
		"run the command again when it has finished")
}

// explain adds to a lock timeout who is holding the locks.
func (s *session) explain(ctx context.Context, err error, tables ...schemas.ID) error {
	if !hasCode(err, busyCodes...) {
		return err
	}
	blockers := s.blockers(context.WithoutCancel(ctx), tables)
	if len(blockers) == 0 {
		return recovery.WithHint(fmt.Errorf("timed out waiting for a lock of a connection that this login cannot see: %w", err),
			"find it with SHOW PROCESSLIST as an administrator, end its transaction, and run the command again")
	}
	return recovery.WithHint(fmt.Errorf("timed out waiting for a lock, blocked by %s: %w", strings.Join(blockers, ", "), err),
		"let that transaction finish, or end it with KILL, and run the command again")
}

// blockers asks the best source that the server has and the login may read:
// the locks themselves, else the open transactions, else the connections.
func (s *session) blockers(ctx context.Context, tables []schemas.ID) []string {
	named := "TRUE"
	if len(tables) > 0 {
		names := make([]string, len(tables))
		for i, id := range tables {
			names[i] = quoteString(id.Name)
		}
		named = "OBJECT_NAME IN (" + strings.Join(names, ", ") + ")"
	}
	holding := `ID IN (SELECT PROCESSLIST_ID FROM performance_schema.metadata_locks JOIN performance_schema.threads ON THREAD_ID = OWNER_THREAD_ID
		WHERE OBJECT_SCHEMA = DATABASE() AND LOCK_STATUS = 'GRANTED' AND `
	const inTransaction = "ID IN (SELECT trx_mysql_thread_id FROM information_schema.INNODB_TRX)"
	for _, condition := range []string{
		holding + named + ")", holding + "TRUE)", inTransaction + " AND DB = DATABASE()", "DB = DATABASE()", inTransaction,
	} {
		found, _ := s.side.query(ctx, "SELECT ID, USER, HOST FROM information_schema.PROCESSLIST WHERE "+condition+
			" AND ID NOT IN ("+s.locking.id+", "+s.side.id+") ORDER BY TIME DESC LIMIT 5")
		var blockers []string
		for _, row := range found {
			blockers = append(blockers, fmt.Sprintf("connection %s (%s@%s)", row[0], row[1], row[2]))
		}
		if len(blockers) > 0 {
			return blockers
		}
	}
	return nil
}
