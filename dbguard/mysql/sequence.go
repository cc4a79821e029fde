package mysql

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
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
