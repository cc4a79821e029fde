package postgres

import (
	"regexp"
	"strings"

	"uhoh/schemas"
)

// restate returns a definition as it must be run to come out the same. The
// server prints two common expressions in a form that it reads back as another,
// equivalent one, which would show as a change in every later schema dump.
func restate(o *schemas.Object) string {
	if o.Kind == "function" || o.Kind == "procedure" {
		return o.Definition // a body is kept as it was typed
	}
	return restoreBetween(coercedList.ReplaceAllString(o.Definition, "$1$2)"))
}

// coercedList is `varchar IN (...)`. Without the outer cast it is read as it was written.
var coercedList = regexp.MustCompile(`((?:ANY|ALL) \()\((ARRAY\[(?:'(?:[^']|'')*'::character varying(?:, )?)+\])\)::text\[\]\)`)

// restoreBetween rewrites `(((x >= a) AND (x <= b)) AND ...`, whose inner AND would merge with the outer.
func restoreBetween(sql string) string {
	for i := 0; i < len(sql); i = skip(sql, i) {
		if !strings.HasPrefix(sql[i:], "(((") {
			continue
		}
		low, rest := group(sql[i+2:])
		rest, joined := strings.CutPrefix(rest, " AND ")
		high, rest := group(rest)
		x, from := cutOutside(low, " >= ")
		y, to := cutOutside(high, " <= ")
		if joined && x != "" && x == y && strings.HasPrefix(rest, ") AND ") {
			sql = sql[:i+2] + x + " BETWEEN " + from + " AND " + to + rest
		}
	}
	return sql
}

// skip returns the position after the character, string or quoted name at i.
func skip(sql string, i int) int {
	if sql[i] == '\'' || sql[i] == '"' {
		if end := strings.IndexByte(sql[i+1:], sql[i]); end >= 0 {
			return i + end + 2
		}
	}
	return i + 1
}

// group returns what is inside the parentheses that sql starts with, and what follows them.
func group(sql string) (inside, rest string) {
	depth := 0
	for i := 0; i < len(sql) && sql[0] == '('; i = skip(sql, i) {
		switch sql[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return sql[1:i], sql[i+1:]
			}
		}
	}
	return "", ""
}

// cutOutside splits sql at an operator that is in no parentheses.
func cutOutside(sql, operator string) (left, right string) {
	for i := 0; i < len(sql); {
		if strings.HasPrefix(sql[i:], operator) {
			return sql[:i], sql[i+len(operator):]
		}
		if _, rest := group(sql[i:]); rest != "" {
			i = len(sql) - len(rest)
		} else {
			i = skip(sql, i)
		}
	}
	return "", ""
}
