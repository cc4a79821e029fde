package mysql

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"uhoh/schemas"
)

const (
	kindFunction  schemas.Kind = "function"
	kindProcedure schemas.Kind = "procedure"
	kindEvent     schemas.Kind = "event"
)

// program is the Context of a view, routine, trigger or event: the session in
// which it was made, which the server keeps and runs it in.
type program struct {
	Mode              string `json:"sql_mode"`
	Charset           string `json:"charset"`
	Collation         string `json:"collation"`
	DatabaseCollation string `json:"database_collation,omitempty"`
	TimeZone          string `json:"time_zone,omitempty"`
	// Bytewise says that the text is not UTF-8, and is kept as one character for each byte.
	Bytewise bool `json:"bytewise,omitempty"`

	Trigger *triggerHead `json:"trigger,omitempty"`
}

// store makes create the definition of o. The settings that change what the
// text means go in front of it as a comment, so that they are compared too.
func (p program) store(o *schemas.Object, create string) {
	if p.Bytewise = !utf8.ValidString(create); p.Bytewise {
		characters := make([]rune, len(create))
		for i := range len(create) {
			characters[i] = rune(create[i])
		}
		create = string(characters)
	}
	if o.Kind != schemas.KindView {
		create = strings.TrimSpace("-- sql_mode="+p.Mode+" "+p.TimeZone) + "\n" + create
	}
	encoded, _ := json.Marshal(p) // strings and booleans always encode
	o.Definition, o.Context = create, string(encoded)
}

// loadProgram is the reverse of store.
func loadProgram(o *schemas.Object) (p program, create string, err error) {
	if err := json.Unmarshal([]byte(o.Context), &p); err != nil {
		return p, "", fmt.Errorf("the definition of %s was not saved", o.ID)
	}
	create = o.Definition
	if o.Kind != schemas.KindView {
		_, create, _ = strings.Cut(create, "\n")
	}
	if p.Bytewise {
		var raw []byte
		for _, character := range create {
			raw = append(raw, byte(character))
		}
		create = string(raw)
	}
	return p, create, nil
}

// create runs a CREATE statement in the program's own session.
func (p program) create(out runner, sql string) error {
	settings := fmt.Sprintf("SET character_set_client = %s, collation_connection = %s, sql_mode = %s",
		quoteString(p.Charset), quoteString(p.Collation), quoteString(p.Mode))
	if p.TimeZone != "" {
		settings += ", time_zone = " + quoteString(p.TimeZone)
	}
	if err := run(out, settings); err != nil {
		return err
	}
	return andThen(out, out.run(statement{sql: sql, compound: true}), baseSettings)
}

func (s *surveyor) addRoutines(ctx context.Context) error {
	listed, err := s.conn.query(ctx, "SELECT ROUTINE_TYPE, ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = DATABASE()")
	if err != nil {
		return err
	}
	for _, routine := range listed {
		if strings.HasPrefix(routine[1], scratchPrefix) {
			continue
		}
		o := &schemas.Object{ID: schemas.ID{Kind: schemas.Kind(strings.ToLower(routine[0])), Name: routine[1]}}
		if o.Kind != kindFunction && o.Kind != kindProcedure {
			o.Unprotected = "this kind of routine is not supported"
			s.objects = append(s.objects, o)
			continue
		}
		switch row, err := s.show(ctx, o); {
		case err != nil:
			return err
		case row == nil:
		case row[2] == "":
			o.Unprotected = "the login may not read its body"
		default:
			program{Mode: row[1], Charset: row[3], Collation: row[4], DatabaseCollation: row[5]}.store(o, row[2])
		}
	}
	return nil
}

func (s *surveyor) addEvents(ctx context.Context) error {
	listed, err := s.conn.query(ctx, "SELECT EVENT_NAME FROM information_schema.EVENTS WHERE EVENT_SCHEMA = DATABASE()")
	if hasCode(err, 1577) { // a server that runs without its grant tables
		s.survey.Gaps = append(s.survey.Gaps, "Events cannot be listed, because the server's event scheduler is disabled.")
		return nil
	} else if err != nil {
		return err
	}
	for _, event := range listed {
		o := &schemas.Object{ID: schemas.ID{Kind: kindEvent, Name: event[0]}}
		row, err := s.show(ctx, o)
		if err != nil {
			return err
		}
		if row != nil {
			program{Mode: row[1], TimeZone: row[2], Charset: row[4], Collation: row[5], DatabaseCollation: row[6]}.store(o, row[3])
		}
	}
	return nil
}

// createProgram makes a view, routine or event in a database whose collation is
// given. A routine takes the character set of its parameters from the database,
// so the database briefly gets back the collation that it had at the time.
func createProgram(out runner, o *schemas.Object, collation string) error {
	p, create, err := loadProgram(o)
	if err != nil {
		return err
	}
	if o.Kind == schemas.KindView {
		create = "CREATE OR REPLACE" + strings.TrimPrefix(create, "CREATE")
	}
	if p.DatabaseCollation == "" || collation == "" || p.DatabaseCollation == collation {
		return p.create(out, create)
	}
	if err := run(out, "ALTER DATABASE COLLATE "+quoteString(p.DatabaseCollation)); err != nil {
		return err
	}
	return andThen(out, p.create(out, create), "ALTER DATABASE COLLATE "+quoteString(collation))
}

// rehearseRoutine creates a routine under another name, to prove that we can
// before we drop the version that it replaces.
func rehearseRoutine(out runner, o *schemas.Object) error {
	p, create, err := loadProgram(o)
	if err != nil {
		return err
	}
	ts := scan(create)
	name := ts.at(ts.find(string(o.Kind)) + 1)
	drop := "DROP " + strings.ToUpper(string(o.Kind)) + " IF EXISTS " + scratchPrefix + "routine"
	if err := run(out, drop); err != nil {
		return err
	}
	return andThen(out, p.create(out, create[:name.start]+scratchPrefix+"routine"+create[name.end:]), drop)
}
