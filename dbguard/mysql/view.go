package mysql

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"uhoh/schemas"
)

func (s *surveyor) addView(ctx context.Context, name string) error {
	view := &schemas.Object{ID: schemas.ID{Kind: schemas.KindView, Name: name}, Shape: "view"}
	row, err := s.show(ctx, view)
	if row == nil {
		return err
	}
	warnings, err := s.conn.query(ctx, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	create, mentioned := s.localize(row[1])
	program{Charset: row[2], Collation: row[3], Mode: strictMode}.store(view, create)
	if slices.ContainsFunc(warnings, func(w []string) bool { return w[1] == strconv.Itoa(codeInvalidView) }) {
		view.Unprotected = "it refers to a table, column or function that is missing or not allowed"
		return nil
	}
	view.Needs = mentioned
	return nil
}

// localize removes the database's own name from SQL that the server printed, and
// lists the tables, views, sequences and functions that it may be naming.
//
// A table can have the name of its database, so `a`.`b` only counts as qualified
// where no column can stand.
func (s *surveyor) localize(sql string) (string, []schemas.ID) {
	var local strings.Builder
	var mentioned []schemas.ID
	ts, copied := scan(sql), 0
	for i, t := range ts {
		if !t.isQuotedName() || ts.at(i-1).is(".") {
			continue
		}
		last := i
		for ts.at(last + 1).is(".") {
			last += 2
		}
		isRelation := namesRelation(ts, i)
		isCall := ts.at(last+1).is("(") && ts.at(last+1).start == ts.at(last).end
		ours := last == i
		if last > i && t.name() == s.database && (last == i+4 || isRelation || isCall) {
			local.WriteString(sql[copied:t.start])
			copied, ours = ts[i+1].end, last == i+2
		}
		if name := ts.at(last).name(); ours && isCall {
			mentioned = append(mentioned, schemas.ID{Kind: kindFunction, Name: name})
		} else if id, known := s.relations[name]; ours && isRelation && known {
			mentioned = append(mentioned, id)
		}
	}
	return local.String() + sql[copied:], mentioned
}

// namesRelation reports whether the name at i follows a word that a table, view
// or sequence must follow.
func namesRelation(ts tokens, i int) bool {
	for i--; ts.at(i).is("("); {
		i--
	}
	if ts.at(i).is("from") {
		return !insideCall(ts, i)
	}
	return slices.ContainsFunc([]string{"join", "straight_join", "view", "references", "nextval", "lastval", "setval"}, ts.at(i).is)
}

// insideCall tells the FROM of EXTRACT and TRIM from that of a query.
func insideCall(ts tokens, i int) bool {
	for depth := 0; i >= 0; i-- {
		switch {
		case ts[i].is(")"):
			depth++
		case ts[i].is("(") && depth == 0:
			return true
		case ts[i].is("("):
			depth--
		case ts[i].is("select") && depth == 0:
			return false
		}
	}
	return false
}
