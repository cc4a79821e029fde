package mysql

import (
	"slices"
	"strings"

	"uhoh/schemas"
)

// parseRule finds the check or the unique expressions in a clause of CREATE TABLE.
func parseRule(part *schemas.Object) *schemas.Rule {
	ts := outline(part.Definition)
	// MariaDB also has checks within a column's definition.
	if at := ts.find("CHECK"); at >= 0 && ts.at(at+1).isGroup() && !slices.ContainsFunc(ts[at:], saysNotEnforced) {
		return &schemas.Rule{Columns: distinct(quotedNames(ts[at+1].text)), Check: ts[at+1].text}
	}
	if !ts.match(0, "UNIQUE") || part.Key != nil {
		return nil
	}
	rule := &schemas.Rule{Columns: distinct(quotedNames(ts.firstGroup().text))}
	for _, item := range splitList(ts.firstGroup().inside()) {
		term := outline(item)
		expression := term.at(0).text
		if term.find("OVERLAPS") >= 0 {
			return nil
		}
		if term.at(1).isGroup() {
			expression = "LEFT(" + expression + ", " + term[1].inside() + ")"
		}
		rule.Unique = append(rule.Unique, expression)
	}
	return rule
}

func saysNotEnforced(t token) bool { return t.isComment() && strings.Contains(t.text, "NOT ENFORCED") }

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// addRules gives a table's parts their rules, where Evaluate would come to the server's own verdict.
func addRules(parts []*schemas.Object) {
	unlike := map[string]bool{}
	for _, part := range parts {
		if part.Column != nil {
			unlike[part.Name] = !parseType(part.Column.Type).castsFaithfully()
		}
	}
	for _, part := range parts {
		rule := parseRule(part)
		if rule != nil && !mayBeMisprinted(part, false) && !slices.ContainsFunc(rule.Columns, func(name string) bool { return unlike[name] }) {
			part.Rule = rule
		}
	}
}
