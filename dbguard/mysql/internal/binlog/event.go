package binlog

import (
	"fmt"
	"time"
)

type eventType byte

const (
	typeQuery           eventType = 2
	typeStop            eventType = 3
	typeRotate          eventType = 4
	typeIntVariable     eventType = 5
	typeAppendBlock     eventType = 9
	typeDeleteFile      eventType = 11
	typeRandomSeed      eventType = 13
	typeUserVariable    eventType = 14
	typeFormat          eventType = 15
	typeCommit          eventType = 16
	typeBeginLoad       eventType = 17
	typeExecuteLoad     eventType = 18
	typeTableMap        eventType = 19
	typeOldWriteRows    eventType = 23 // then update and delete, as in each set of three
	typeIncident        eventType = 26
	typeHeartbeat       eventType = 27
	typeStatement       eventType = 29
	typeWriteRows       eventType = 30
	typeGTID            eventType = 33
	typeAnonymousGTID   eventType = 34
	typePreviousGTIDs   eventType = 35
	typeViewChange      eventType = 37
	typePrepareXA       eventType = 38
	typePartialRows     eventType = 39
	typePayload         eventType = 40
	typeTaggedGTID      eventType = 42
	typeMariaStatement  eventType = 160
	typeMariaCheckpoint eventType = 161
	typeMariaGTID       eventType = 162
	typeMariaGTIDList   eventType = 163
	typeMariaEncryption eventType = 164
	typeMariaZipQuery   eventType = 165
	typeMariaZipRows    eventType = 166
)

// Flags of an event's header.
const (
	flagThreadSpecific = 0x04
	flagIgnorable      = 0x80
)

// Event is a *Start, *Query, *Statement, *TableMap or *Rows, or else an End, Incident or Restart.
type Event any

// Start opens a group of events.
type Start struct {
	// Time is that of the commit.
	Time time.Time
	// Transaction says that the group lasts until an End. Otherwise it is one
	// Query, unless that begins a transaction.
	Transaction bool
}

// End closes a transaction.
type End struct {
	// Prepared says that it is an XA transaction, which a later Query commits or rolls back.
	Prepared bool
}

// Query is a statement that is logged as text.
type Query struct {
	Connection uint32
	// Database is the connection's default one.
	Database, SQL string
	// Collation is the number of the client's, which gives the encoding of SQL. 0 is unknown.
	Collation uint16
	// Mode is the session's sql_mode, as a number.
	Mode               uint64
	NoBackslashEscapes bool
	// Temporary says that it may have used a temporary table.
	Temporary bool
}

// Statement is the text of the statement whose Rows follow.
type Statement []byte

// Incident is the server's own word that changes are missing.
type Incident struct{}

// Restart says that the server stopped here.
type Restart struct {
	// Crashed says that it left its file unfinished.
	Crashed bool
}

// decoder has one event of each common kind, which it fills anew, since a busy server logs several for every commit.
type decoder struct {
	start     Start
	query     Query
	statement Statement
	rows      Rows
	maps      map[string]*TableMap // by their bodies
}

// decode returns nil for an event that changes nothing.
func (d *decoder) decode(h header, body []byte) (Event, error) {
	c := &cursor{data: body}
	switch h.kind {
	case typeGTID, typeAnonymousGTID:
		d.start = Start{Time: time.Unix(int64(h.time), 0)}
		c.take(42) // flags, the GTID and the logical clock
		if micros := c.uint(7) &^ (1 << 55); micros != 0 {
			d.start.Time = time.UnixMicro(int64(micros))
		}
		return &d.start, nil
	case typeTaggedGTID:
		return &Start{Time: time.Unix(int64(h.time), 0)}, nil
	case typeMariaGTID:
		const standalone = 1
		c.take(12)
		d.start = Start{Time: time.Unix(int64(h.time), 0), Transaction: c.uint(1)&standalone == 0}
		return &d.start, c.err()
	case typeCommit:
		return End{}, nil
	case typePrepareXA:
		return End{Prepared: c.uint(1) == 0}, c.err()
	case typeQuery, typeMariaZipQuery, typeExecuteLoad:
		return &d.query, d.query.decode(h, c)
	case typeStatement:
		c.take(1)
		d.statement = c.data
		return &d.statement, c.err()
	case typeMariaStatement:
		d.statement = body
		return &d.statement, nil
	case typeTableMap:
		return d.tableMap(body)
	case typeIncident:
		return Incident{}, nil
	case typePartialRows:
		return &Rows{Table: c.uint(6), Action: Update, Partial: true}, c.err()
	case typeStop:
		return Restart{}, nil
	case typeIntVariable, typeAppendBlock, typeDeleteFile, typeRandomSeed, typeUserVariable, typeBeginLoad,
		typeHeartbeat, typePreviousGTIDs, typeViewChange, typeMariaCheckpoint, typeMariaGTIDList, typeMariaEncryption:
		return nil, nil
	}
	for _, first := range []eventType{typeOldWriteRows, typeWriteRows, typeMariaZipRows} {
		if action := Action(h.kind - first); action <= Delete {
			return &d.rows, d.rows.decode(c, action, first)
		}
	}
	if h.flags&flagIgnorable != 0 {
		return nil, nil
	}
	return nil, fmt.Errorf("%w: its type is %d", ErrMalformed, h.kind)
}

func (q *Query) decode(h header, c *cursor) error {
	*q = Query{Connection: uint32(c.uint(4)), Temporary: h.flags&flagThreadSpecific != 0, Database: q.Database, SQL: q.SQL}
	c.take(4) // how long it ran
	nameLength := int(c.uint(1))
	c.take(2) // its error
	settingsLength := int(c.uint(2))
	if h.kind == typeExecuteLoad {
		c.take(13)
	}
	q.readSettings(&cursor{data: c.take(settingsLength)})
	setText(&q.Database, c.take(nameLength))
	c.take(1)
	text, err := c.data, c.err()
	if h.kind == typeMariaZipQuery && err == nil {
		text, err = inflate(text)
	}
	setText(&q.SQL, text)
	return err
}

// setText spares the copy if the text is the same again.
func setText(s *string, text []byte) {
	if *s != string(text) {
		*s = string(text)
	}
}

// readSettings reads as far as the character set. Both servers write the settings in this order.
func (q *Query) readSettings(c *cursor) {
	const flags, sqlMode, autoIncrement, charset, catalog, noBackslashEscapes = 0, 1, 3, 4, 6, 1 << 20
	for len(c.data) > 0 {
		switch c.uint(1) {
		case flags, autoIncrement:
			c.take(4)
		case sqlMode:
			q.Mode = c.uint(8)
			q.NoBackslashEscapes = q.Mode&noBackslashEscapes != 0
		case catalog:
			c.sized(1)
		case charset:
			q.Collation = uint16(c.uint(2))
			return
		default:
			return
		}
	}
}
