package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// privileges is what the login may do to everything in one database.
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
		if on < 1 || !ts.match(on+2, ".", "*") {
			continue
		}
		global := ts[on+1].is("*")
		if !global && !matchesDatabase(ts[on+1].name(), database) {
			continue
		}
		for _, name := range splitList(row[0][ts[0].end:ts[on].start]) {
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
	return nil
}
