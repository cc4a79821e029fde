package sqlite

import (
	"fmt"
	"strings"

	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

// checkRule joins the conditions of checks. It returns nil for none.
func (t *tableSurvey) checkRule(conditions ...string) *schemas.Rule {
	if len(conditions) == 0 {
		return nil
	}
	all := "(" + strings.Join(conditions, ") AND (") + ")"
	return &schemas.Rule{Columns: namesOf(t.mentioned(all)), Check: all}
}

// uniqueRule describes a unique index that is partial or on expressions.
func (t *tableSurvey) uniqueRule(i index, sql string) *schemas.Rule {
	terms, where := ddl.IndexTerms(sql)
	if len(terms) != len(i.columns) {
		return nil
	}
	for n, name := range i.columns {
		if name != "" {
			terms[n] = ddl.Quote(name) // here a string in single quotes names a column too
		}
	}
	rule := &schemas.Rule{Columns: namesOf(t.mentioned("(" + strings.Join(terms, ", ") + ") " + where)), Unique: terms, Where: where}
	for n, collation := range i.collations {
		if ddl.Fold(collation) == "nocase" {
			terms[n] = fmt.Sprintf("iif(typeof(%s) = 'text', lower(%[1]s), %[1]s)", terms[n])
		}
	}
	return rule
}

func namesOf(ids []schemas.ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.Name
	}
	return names
}
