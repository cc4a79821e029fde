package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"uhoh/recovery"
	"uhoh/schemas"
)

// privileges is what the login may do in one database. A privilege for a single
// table is followed by ON and its name.
type privileges map[string]bool

func (p privileges) any(names ...string) bool {
	return p["ALL PRIVILEGES"] || slices.ContainsFunc(names, func(name string) bool { return p[name] })
}

// readPrivileges goes by SHOW GRANTS, which alone includes the active roles.
func readPrivileges(ctx context.Context, c *conn, database string) (privileges, error) {
	grants, err := c.query(ctx, "SHOW GRANTS")
	held := privileges{}
	for _, row := range grants {
		ts := outline(row[0])
		on := ts.find("ON")
		if on < 1 || !ts.match(on+2, ".") {
			continue
		}
		global := ts[on+1].is("*")
		if !global && !matchesDatabase(ts[on+1].name(), database) {
			continue
		}
		for _, name := range splitList(row[0][ts[0].end:ts[on].start]) {
			if table := ts.at(on + 3); !table.is("*") {
				held[name+" ON "+table.name()] = true
				continue
			}
			held[name] = ts[0].is("GRANT") // a partial REVOKE is listed after its GRANT
			if global {
				held["global "+name] = true
			}
		}
	}
	return held, err
}

// matchesDatabase applies the wildcards of a grant.
func matchesDatabase(pattern, database string) bool {
	expression := "(?s)^"
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && r == '\\':
			escaped = true
			continue
		case !escaped && r == '%':
			expression += ".*"
		case !escaped && r == '_':
			expression += "."
		default:
			expression += regexp.QuoteMeta(string(r))
		}
		escaped = false
	}
	matched, err := regexp.MatchString(expression+"$", database)
	return matched && err == nil
}

// addGrantGaps names the kinds of objects that the server leaves out of its
// lists, without a word, for a login like ours.
func (s *surveyor) addGrantGaps(ctx context.Context) error {
	held, err := readPrivileges(ctx, s.conn, s.database)
	if err != nil {
		return err
	}
	for _, need := range []struct {
		objects string
		anyOf   []string
	}{
		{"Tables and views", []string{"SELECT"}},
		{"Triggers", []string{"TRIGGER"}},
		{"Events", []string{"EVENT"}},
		{"Routines", []string{"EXECUTE", "ALTER ROUTINE", "CREATE ROUTINE", "SHOW_ROUTINE", "global SELECT"}},
	} {
		if !held.any(need.anyOf...) {
			s.survey.Gaps = append(s.survey.Gaps, strings.Join([]string{
				need.objects, "may be hidden, because the login lacks", need.anyOf[0], "on the whole database.",
			}, " "))
		}
	}
	return s.addBinaryLogGap(ctx, held)
}

// addBinaryLogGap names the tables that the login could not recover: a write
// must drop and create their triggers, which the binary log restricts (error 1419).
func (s *surveyor) addBinaryLogGap(ctx context.Context, held privileges) error {
	var tables []string
	for _, o := range s.objects {
		if o.Kind == schemas.KindTrigger {
			tables = append(tables, o.Of.Name)
		}
	}
	if tables == nil || held["global SUPER"] || held["global ALL PRIVILEGES"] {
		return nil
	}
	row, err := s.conn.queryRow(ctx, "SELECT @@log_bin AND NOT @@log_bin_trust_function_creators")
	if err == nil && row[0] == "1" {
		s.survey.Gaps = append(s.survey.Gaps, fmt.Sprintf("Tables with triggers (%s) are saved, but this login cannot recover them: "+
			"while the binary log is on, that takes SUPER or log_bin_trust_function_creators = 1.", strings.Join(distinct(tables), ", ")))
	}
	return err
}

// checkTriggersVisible refuses to write a table that may have triggers hidden
// from us, since they would fire.
func (p *plan) checkTriggersVisible(ctx context.Context, c *conn) error {
	held, err := readPrivileges(ctx, c, p.database)
	if err != nil {
		return err
	}
	for _, t := range p.changed {
		if on := " ON " + t.to.Name; t.before != t.after && !held.any("TRIGGER", "TRIGGER"+on, "ALL PRIVILEGES"+on) {
			return recovery.WithHint(fmt.Errorf("the login may not see the triggers of %s, so it cannot keep them from firing", t.to.ID),
				"GRANT TRIGGER ON "+quoteName(p.database)+".* to the login")
		}
	}
	return nil
}
