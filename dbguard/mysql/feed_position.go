package mysql

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/mysql/internal/binlog"
)

// position is a parsed engine.Position. It includes the transactions before its place.
type position struct {
	binlog.Place
	// origin tells this file from one of the same name after a reset, or on another server.
	origin string
	// own is the connection of a recovery, whose later work it includes too.
	own uint32
}

const positionFormat = "%q %d %q %d"

func (p position) encode() engine.Position {
	return engine.Position(fmt.Sprintf(positionFormat, p.File, p.Offset, p.origin, p.own))
}

func parsePosition(text engine.Position) (p position, known bool) {
	_, err := fmt.Sscanf(string(text), positionFormat, &p.File, &p.Offset, &p.origin, &p.own)
	return p, err == nil
}

// logStatus is where the server is writing its log.
type logStatus struct {
	end binlog.Place
	// filtered says that it leaves some databases out.
	filtered bool
}

// readLogStatus fails with errNoRow if there is no log.
func readLogStatus(ctx context.Context, c *conn) (logStatus, error) {
	statements := []string{"SHOW BINARY LOG STATUS", "SHOW MASTER STATUS"} // renamed in MySQL 8.2
	if c.mariaDB() {
		statements = statements[1:]
	}
	row, err := c.queryRow(ctx, statements[0])
	if hasCode(err, codeSyntax) {
		row, err = c.queryRow(ctx, statements[len(statements)-1])
	}
	if err != nil {
		return logStatus{}, err
	}
	offset, err := strconv.ParseUint(row[1], 10, 64)
	return logStatus{binlog.Place{File: row[0], Offset: offset}, row[2]+row[3] != ""}, err
}

// takeMariaSnapshot starts a transaction on c, and returns the place that it sees exactly.
func takeMariaSnapshot(ctx context.Context, c *conn) (place binlog.Place, err error) {
	if err := c.exec(ctx, startSnapshot); err != nil {
		return place, err
	}
	status, err := c.query(ctx, "SHOW SESSION STATUS LIKE 'Binlog_snapshot_%'")
	for _, row := range status {
		if strings.HasSuffix(row[0], "_file") {
			place.File = row[1]
		} else if strings.HasSuffix(row[0], "_position") {
			place.Offset, err = strconv.ParseUint(row[1], 10, 64)
		}
	}
	return place, err
}

// placeInFeed gives a session's survey its position.
func (s *session) placeInFeed(ctx context.Context, survey *engine.Survey) (err error) {
	if s.database.options.Feed == "" {
		return nil
	}
	s.database.markUnfollowed(survey)
	if survey.Position = s.snapshotAt; s.snapshot == nil {
		survey.Position, err = s.position(ctx)
	}
	return err
}

// position holds for the tables that are locked now. Rows that are not committed
// yet have no place in the log, so their transaction is known by its connection.
func (s *session) position(ctx context.Context) (engine.Position, error) {
	if s.database.options.Feed == "" {
		return "", nil
	}
	status, err := readLogStatus(ctx, s.side)
	if errors.Is(err, errNoRow) {
		return "", nil
	} else if err != nil {
		return "", unlessRefused(err)
	}
	p := position{Place: status.end}
	if s.plan != nil {
		id, err := strconv.ParseUint(s.locking.id, 10, 64)
		if err != nil {
			return "", err
		}
		p.own = uint32(id) // as the log cuts it
	}
	if s.pending {
		// MariaDB logs a connection's id only with a statement that it logs as text.
		err = s.locking.exec(ctx, "SAVEPOINT uhoh_recovery")
	}
	return p.encode(), err
}
