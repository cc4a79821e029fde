package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

const (
	// partBlocks is the length of a part, in the table's blocks.
	partBlocks = 16
	// partsAtOnce keeps each statement short, so that giving way is quick.
	partsAtOnce = 256
)

// versionsSum stands for the row versions of a table t. age is the one cheap way
// to a number from an xid, and the difference of two does not move with time.
// The rows that initdb made have no age; they are only counted.
const versionsSum = `sum(hashtidextended(t.ctid, (nullif(age(t.xmin), 2147483647) - (SELECT age('3'::xid)::int8)) & 4294967295))`

// part is a range of a table's blocks.
type part struct {
	number uint64
	rows   int64
	digest engine.Digest
}

// ReadTable has the server digest each range of blocks, and copies out only
// those that differ. A row version never changes, so its address and the
// transaction that wrote it stand for its content.
func (r *reader) ReadTable(ctx context.Context, t *schemas.Table, sink engine.Sink) error {
	table := r.tables[t.ID]
	// On a unix socket the server cannot time out a reader that has stopped, so
	// no answer may be much longer than the socket's buffer.
	atOnce := partsAtOnce
	if _, isUnix := r.conn.PgConn().Conn().RemoteAddr().(*net.UnixAddr); isUnix {
		atOnce = 1
	}
	for first := int64(0); first*partBlocks < table.Blocks; first += partsAtOnce {
		parts, err := r.digest(ctx, t, first, min(first+partsAtOnce-1, (table.Blocks-1)/partBlocks))
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(parts, atOnce) {
			if err := r.copyOut(ctx, t, batch, sink); err != nil {
				return err
			}
		}
	}
	return nil
}

// inPart selects the rows of part number p.n. OFFSET keeps the planner from
// turning many short scans into a join.
func inPart(t *schemas.Table, columns string) string {
	return fmt.Sprintf(`LATERAL (SELECT %s FROM ONLY %s t WHERE t.ctid >= format('(%%s,0)', p.n * %[3]d)::tid AND t.ctid < format('(%%s,0)', (p.n + 1) * %[3]d)::tid OFFSET 0) x`,
		columns, quoteTable(t.ID), partBlocks)
}

func (r *reader) digest(ctx context.Context, t *schemas.Table, first, last int64) ([]part, error) {
	query := fmt.Sprintf(`SET LOCAL enable_seqscan = off; SELECT p.n, x.* FROM generate_series(%d::int8, %d) p (n), %s; SET LOCAL enable_seqscan = on`,
		first, last, inPart(t, "count(*), "+versionsSum))
	results, err := r.conn.PgConn().Exec(ctx, query).ReadAll()
	if err != nil {
		return nil, err
	}
	var parts []part
	for _, row := range results[1].Rows {
		var p part
		p.number, _ = strconv.ParseUint(string(row[0]), 10, 64)
		if p.rows, _ = strconv.ParseInt(string(row[1]), 10, 64); p.rows > 0 {
			rows.Hash(fmt.Appendf(nil, "%s %s", r.tables[t.ID].signature, row)).Append(p.digest[:0])
			parts = append(parts, p)
		}
	}
	return parts, nil
}

func (r *reader) copyOut(ctx context.Context, t *schemas.Table, parts []part, sink engine.Sink) error {
	var wanted []string
	for _, p := range parts {
		if sink.Wants(p.number, p.digest) {
			wanted = append(wanted, strconv.FormatUint(p.number, 10))
		}
	}
	s := &splitter{sink: sink, parts: parts}
	if wanted != nil {
		statement := fmt.Sprintf(`SET LOCAL enable_seqscan = off; COPY (SELECT x.* FROM unnest('{%s}'::int8[]) p (n), %s) TO STDOUT; SET LOCAL enable_seqscan = on`,
			strings.Join(wanted, ","), inPart(t, quoteAll("t.", t.Names())))
		if _, err := r.conn.PgConn().CopyTo(ctx, s, statement); err != nil {
			return err
		}
	}
	if err := s.advance(); err != nil {
		return err
	}
	if s.left > 0 {
		return errMiscounted
	}
	return nil
}

var errMiscounted = errors.New("the server sent another number of rows than it had counted")

// splitter deals the rows of a COPY, which arrive one to a Write, out to their parts.
type splitter struct {
	sink  engine.Sink
	parts []part
	left  int64
}

// advance moves on to the next part that is waiting for rows, if there is one.
func (s *splitter) advance() error {
	for ; s.left == 0 && len(s.parts) > 0; s.parts = s.parts[1:] {
		wanted, err := s.sink.Part(s.parts[0].number, s.parts[0].digest)
		if err != nil {
			return err
		}
		if wanted {
			s.left = s.parts[0].rows
		}
	}
	return nil
}

func (s *splitter) Write(line []byte) (int, error) {
	if err := s.advance(); err != nil {
		return 0, err
	}
	if s.left--; s.left < 0 {
		return 0, errMiscounted
	}
	return len(line), s.sink.Row(line[:len(line)-1])
}
