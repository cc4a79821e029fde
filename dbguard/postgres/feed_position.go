package postgres

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"uhoh/dbguard/internal/engine"
)

// position says which of the spool's entries a picture includes: those that its snapshot
// sees. Their order would not do, since transactions do not commit in it.
type position struct {
	// database tells the database from another of the same name.
	database string
	// epoch is 0 while the feed is waiting to be installed or mended.
	epoch int64
	// lost is the last transaction that the spool had no room for. losing says that one of those had not ended.
	lost     int64
	losing   bool
	snapshot snapshot
}

func (p position) encode() engine.Position {
	return engine.Position(fmt.Sprintf("%s %d %d %t %s", p.database, p.epoch, p.lost, p.losing, p.snapshot))
}

// parsePosition returns the zero position for one that is unknown.
func parsePosition(text engine.Position) position {
	var p position
	var seen string
	if _, err := fmt.Sscan(string(text), &p.database, &p.epoch, &p.lost, &p.losing, &seen); err != nil {
		return position{}
	}
	p.snapshot = parseSnapshot(seen)
	return p
}

// snapshot is a pg_snapshot. The zero one sees nothing.
type snapshot struct {
	xmin, xmax uint64
	running    []uint64
}

func parseSnapshot(text string) (s snapshot) {
	var xids []uint64
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return r == ':' || r == ',' }) {
		xid, _ := strconv.ParseUint(field, 10, 64) // the server wrote it
		xids = append(xids, xid)
	}
	if len(xids) < 2 {
		return s
	}
	return snapshot{xids[0], xids[1], xids[2:]}
}

func (s snapshot) String() string {
	running := make([]string, len(s.running))
	for i, xid := range s.running {
		running[i] = strconv.FormatUint(xid, 10)
	}
	return fmt.Sprintf("%d:%d:%s", s.xmin, s.xmax, strings.Join(running, ","))
}

func (s snapshot) sees(xid uint64) bool { return xid < s.xmax && !slices.Contains(s.running, xid) }

// includes reports whether s sees all that earlier does.
func (s snapshot) includes(earlier snapshot) bool {
	return earlier.xmax <= s.xmax && !slices.ContainsFunc(s.running, earlier.sees)
}
