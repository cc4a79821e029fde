package mysql

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
)

// addSequence reads one of MariaDB's sequences. Its position is the first number
// that the server has not cached, which is all that it stores.
func (s *surveyor) addSequence(ctx context.Context, name string) error {
	o := &schemas.Object{ID: schemas.ID{Kind: schemas.KindSequence, Name: name}, Shape: "sequence"}
	row, err := s.show(ctx, o)
	if row == nil {
		return err
	}
	o.Definition = row[1]
	if ts := outline(row[1]); ts.find("ENGINE") > 0 {
		o.Alter = "ALTER" + strings.TrimPrefix(row[1][:ts[ts.find("ENGINE")].start], "CREATE")
	}
	position, err := cmp.Or(s.lockedBy[o.ID], s.conn).queryRow(ctx, "SELECT next_not_cached_value, increment < 0 FROM "+quoteName(name))
	if o.Unprotected = refusal(err); o.Unprotected != "" {
		return nil
	} else if err != nil {
		return err
	}
	next, ok := new(big.Int).SetString(position[0], 10)
	if !ok {
		return fmt.Errorf("%s has no position", o.ID)
	}
	s.survey.Counters = append(s.survey.Counters, engine.Counter{Object: o.ID, Value: next, Descending: position[1] == "1"})
	return nil
}

// feedSequences tells each sequence's counter which integer columns draw from it.
func (s *surveyor) feedSequences() {
	for i, counter := range s.survey.Counters {
		if counter.Object.Kind != schemas.KindSequence {
			continue
		}
		draw := "DEFAULT nextval(" + quoteName(counter.Object.Name) + ")"
		for _, o := range s.objects {
			if o.Column != nil && strings.Contains(o.Definition, draw) && parseType(o.Column.Type).class == classInteger {
				s.survey.Counters[i].Feeds = append(s.survey.Counters[i].Feeds, o.ID)
			}
		}
	}
}

// nextValue is the number that a counter hands out next.
func nextValue(c engine.Counter) *big.Int {
	switch {
	case !c.Used:
		return c.Value
	case c.Descending:
		return new(big.Int).Sub(c.Value, big.NewInt(1))
	}
	return new(big.Int).Add(c.Value, big.NewInt(1))
}

// setCounter moves the counter of the table or sequence that is now called name.
func setCounter(out runner, c engine.Counter, name string) error {
	format := "ALTER TABLE %s AUTO_INCREMENT = %s"
	if c.Object.Kind == schemas.KindSequence {
		format = "ALTER SEQUENCE %s RESTART WITH %s"
	}
	return during("set the counter of", c.Object, run(out, fmt.Sprintf(format, quoteName(name), nextValue(c))))
}

// sequencesToLock lists the sequences that defaults of the written tables draw
// from, without which MariaDB refuses an insert under LOCK TABLES. A table that
// is altered may come to use any.
func sequencesToLock(ctx context.Context, c *conn, locks engine.Locks) ([]schemas.ID, error) {
	if !c.mariaDB() {
		return nil, nil
	}
	listing, err := listRelations(ctx, c)
	if err != nil {
		return nil, err
	}
	defaults, err := c.query(ctx, `SELECT TABLE_NAME, COLUMN_DEFAULT FROM information_schema.COLUMNS
		WHERE TABLE_SCHEMA = DATABASE() AND COLUMN_DEFAULT LIKE '%val(%'`)
	var sequences []schemas.ID
	for _, rel := range listing {
		uses := func(row []string) bool {
			return slices.Contains(locks.Write, schemas.TableID("", row[0])) && slices.Contains(quotedNames(row[1]), rel.name)
		}
		if rel.kind == schemas.KindSequence && (len(locks.Alter) > 0 || slices.ContainsFunc(defaults, uses)) {
			sequences = append(sequences, schemas.ID{Kind: rel.kind, Name: rel.name})
		}
	}
	return sequences, err
}

// sequencesUsed lists the sequences that the changed tables draw from.
func (p *plan) sequencesUsed() []schemas.ID {
	var sequences []schemas.ID
	for _, t := range p.changed {
		for _, column := range slices.Concat(columnsOf(p.From, t.from), columnsOf(p.To, t.to)) {
			for _, id := range column.Needs {
				if id.Kind == schemas.KindSequence && !slices.Contains(sequences, id) {
					sequences = append(sequences, id)
				}
			}
		}
	}
	return sequences
}
