package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"uhoh/recovery"
	"uhoh/schemas"
)

// triggerHead is what precedes a trigger's body.
type triggerHead struct {
	Definer string `json:"definer"` // the whole clause, or nothing
	Timing  string `json:"timing"`
	Event   string `json:"event"`
	// Typed is the head as its author typed it, if the server keeps that.
	Typed []byte `json:"typed,omitempty"`
	// Database is set if Typed names it.
	Database string `json:"database,omitempty"`
}

func (h *triggerHead) sql(name, table string) string {
	return fmt.Sprintf("CREATE %sTRIGGER %s %s %s ON %s FOR EACH ROW", h.Definer, quoteName(name), h.Timing, h.Event, quoteName(table))
}

// splitTrigger cuts CREATE TRIGGER after FOR EACH ROW.
func splitTrigger(create string) (head, body string) {
	ts := slices.DeleteFunc(scan(create), token.isComment)
	i := ts.find("FOR", "EACH", "ROW")
	if i < 0 {
		return "", create
	}
	return create[:ts[i+2].end], create[ts[i+2].end:]
}

func (s *surveyor) addTriggers(ctx context.Context) error {
	listed, err := s.conn.query(ctx, `SELECT TRIGGER_NAME, EVENT_OBJECT_TABLE, ACTION_TIMING, EVENT_MANIPULATION, ACTION_ORDER, DEFINER
		FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()`)
	if err != nil {
		return err
	}
	for _, t := range listed {
		table, known := s.relations[t[1]]
		if !known || strings.HasPrefix(t[0], scratchPrefix) {
			continue
		}
		o := &schemas.Object{ID: table.Part(schemas.KindTrigger, t[0]), Of: table}
		position, _ := strconv.Atoi(t[4])
		o.Order = max(position-1, 0)
		row, err := s.show(ctx, o)
		if err != nil {
			return err
		} else if row == nil {
			continue
		}
		typed, body := splitTrigger(row[2])
		if typed == "" {
			o.Unprotected = "its definition is not understood"
			continue
		}
		head := &triggerHead{Definer: definerClause(t[5]), Timing: t[2], Event: t[3]}
		if s.conn.mariaDB() {
			head.Typed = []byte(typed)
			if scan(typed).find(".") >= 0 {
				head.Database = s.database
			}
		}
		program{Mode: row[1], Charset: row[3], Collation: row[4], Trigger: head}.store(o, head.sql(o.Name, o.Table)+body)
	}
	return nil
}

func definerClause(account string) string {
	at := strings.LastIndexByte(account, '@')
	switch {
	case account == "":
		return ""
	case at < 0 || at == len(account)-1: // a role of MariaDB
		return "DEFINER=" + quoteName(strings.TrimSuffix(account, "@")) + " "
	}
	return "DEFINER=" + quoteName(account[:at]) + "@" + quoteName(account[at+1:]) + " "
}

// trigger is a trigger ready to be made again.
type trigger struct {
	*schemas.Object
	program
	body string
}

// triggersOf returns a table's triggers in c, in an order in which creating
// them makes them fire as they did. from is the catalog that c will replace.
func triggersOf(c, from *schemas.Catalog, table schemas.ID) ([]trigger, error) {
	loaded := map[schemas.ID]trigger{}
	groups := map[string][]*schemas.Object{}
	var moments []string
	for _, o := range partsOf(c, table, schemas.KindTrigger) {
		if o.Unprotected != "" {
			return nil, recovery.WithHint(fmt.Errorf("%s could not be created again: %s", o.ID, o.Unprotected),
				"GRANT TRIGGER on its table to the login")
		}
		p, create, err := loadProgram(o)
		if err != nil {
			return nil, err
		}
		_, body := splitTrigger(create)
		loaded[o.ID] = trigger{o, p, body}
		moment := p.Trigger.Timing + p.Trigger.Event
		if groups[moment] = append(groups[moment], o); len(groups[moment]) == 1 {
			moments = append(moments, moment)
		}
	}
	var triggers []trigger
	for _, moment := range moments {
		for _, o := range lineUp(groups[moment], from) {
			triggers = append(triggers, loaded[o.ID])
		}
	}
	return triggers, nil
}

// make creates t on its own table. database is where that is, if known.
func (t trigger) make(out runner, database string) error {
	head := t.Trigger.sql(t.Name, t.Table)
	if typed := t.Trigger; typed.Typed != nil && (typed.Database == "" || typed.Database == database) {
		head = string(typed.Typed)
	}
	return during("create", t.ID, t.create(out, head+t.body))
}

func dropTrigger(out runner, name string) error {
	return run(out, "DROP TRIGGER IF EXISTS "+quoteName(name))
}

// rehearse proves that we may create t, which takes more than dropping it does:
// the right to name its definer and, with a binary log, often SUPER.
func (t trigger) rehearse(out runner, table string) error {
	const name = scratchPrefix + "trigger"
	if err := t.create(out, t.Trigger.sql(name, table)+" BEGIN END"); err != nil {
		return during("check the right to create", t.ID, err)
	}
	return dropTrigger(out, name)
}

// check fails for a trigger that names a column which its table lacks. The
// server lets such a trigger stay, but would not take it back once dropped.
func (t trigger) check(table *schemas.Object) error {
	ts := scan(t.body)
	for i, word := range ts {
		isRow := strings.EqualFold(word.name(), "NEW") || strings.EqualFold(word.name(), "OLD")
		if !isRow || !ts.at(i+1).is(".") || ts.at(i-1).is(".") {
			continue
		}
		name := ts.at(i + 2).name()
		if !t.Bytewise && !slices.ContainsFunc(table.Layout.Columns, func(c string) bool { return strings.EqualFold(c, name) }) {
			return fmt.Errorf("%s could not be created again: it uses the column %s, which the table would lack", t.ID, name)
		}
	}
	return nil
}
