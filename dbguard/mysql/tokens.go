package mysql

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"
)

// token is a word, a quoted name or string, a comment, a punctuation mark, or a
// whole group in parentheses.
type token struct {
	text       string
	start, end int
}

func (t token) is(word string) bool { return strings.EqualFold(t.text, word) }
func (t token) isGroup() bool       { return strings.HasPrefix(t.text, "(") }
func (t token) isQuotedName() bool  { return strings.HasPrefix(t.text, "`") }

func (t token) isComment() bool {
	return strings.HasPrefix(t.text, "/*") || strings.HasPrefix(t.text, "--") || strings.HasPrefix(t.text, "#")
}

// name returns the identifier that t spells.
func (t token) name() string {
	if len(t.text) < 2 || t.text[0] != '`' && t.text[0] != '"' {
		return t.text
	}
	return strings.ReplaceAll(t.inside(), t.text[:1]+t.text[:1], t.text[:1])
}

// inside returns t without its quotes or parentheses.
func (t token) inside() string { return t.text[1:max(1, len(t.text)-1)] }

type tokens []token

// at returns the token at i, or an empty one.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// match reports whether the words stand at i.
func (ts tokens) match(i int, words ...string) bool {
	for j, word := range words {
		if !ts.at(i + j).is(word) {
			return false
		}
	}
	return true
}

// find returns where the words first stand, or -1.
func (ts tokens) find(words ...string) int {
	for i := range ts {
		if ts.match(i, words...) {
			return i
		}
	}
	return -1
}

func (ts tokens) firstGroup() token { return ts.at(slices.IndexFunc(ts, token.isGroup)) }

// scan splits sql into tokens, with each parenthesis on its own.
func scan(sql string) tokens {
	var ts tokens
	for i := 0; i < len(sql); {
		if sql[i] <= ' ' {
			i++
			continue
		}
		end := i + tokenLength(sql[i:])
		ts = append(ts, token{sql[i:end], i, end})
		i = end
	}
	return ts
}

func tokenLength(s string) int {
	through := func(from int, closer string) int {
		if i := strings.Index(s[from:], closer); i >= 0 {
			return from + i + len(closer)
		}
		return len(s)
	}
	n := 1
	switch {
	case s[0] == '\'' || s[0] == '"' || s[0] == '`':
		for ; n < len(s); n++ {
			doubled := s[n] == s[0] && n+1 < len(s) && s[n+1] == s[0]
			if doubled || s[n] == '\\' && s[0] != '`' {
				n++
			} else if s[n] == s[0] {
				return n + 1
			}
		}
		return len(s)
	case strings.HasPrefix(s, "/*"):
		return through(2, "*/")
	case s[0] == '#', strings.HasPrefix(s, "--") && (len(s) == 2 || s[2] <= ' ' || s[2] == 0x7f):
		return through(1, "\n")
	case isWordByte(s[0]):
		for n < len(s) && isWordByte(s[n]) {
			n++
		}
	}
	return n
}

func isWordByte(b byte) bool {
	return b == '_' || b == '$' || b >= utf8.RuneSelf || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// outline splits sql into tokens, with each outermost group as one.
func outline(sql string) tokens {
	var ts tokens
	depth, start := 0, 0
	for _, t := range scan(sql) {
		switch {
		case t.is("("):
			if depth++; depth == 1 {
				start = t.start
			}
		case t.is(")") && depth > 0:
			if depth--; depth == 0 {
				ts = append(ts, token{sql[start:t.end], start, t.end})
			}
		case depth == 0:
			ts = append(ts, t)
		}
	}
	return ts
}

// splitList splits sql at its outermost commas.
func splitList(sql string) []string {
	var items []string
	start := 0
	for _, t := range outline(sql) {
		if t.is(",") {
			items = append(items, strings.TrimSpace(sql[start:t.start]))
			start = t.end
		}
	}
	return append(items, strings.TrimSpace(sql[start:]))
}

// without removes the first outermost occurrence of the words, and as many
// tokens again as extra says.
func without(sql string, extra int, words ...string) string {
	ts := outline(sql)
	i := ts.find(words...)
	if i < 0 {
		return sql
	}
	last := ts[min(i+len(words)+extra, len(ts))-1]
	return strings.TrimRight(sql[:ts[i].start], " ") + sql[last.end:]
}

// hexBinaryStrings rewrites string literals that are not UTF-8, such as the
// default of a BINARY column, so that the definition can be kept as text.
func hexBinaryStrings(sql string) string {
	if utf8.ValidString(sql) {
		return sql
	}
	unescape := strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`, `\0`, "\x00", `\n`, "\n", `\r`, "\r", `\Z`, "\x1a")
	for _, t := range slices.Backward(scan(sql)) {
		if t.text[0] == '\'' && !utf8.ValidString(t.text) {
			sql = sql[:t.start] + " x'" + hex.EncodeToString([]byte(unescape.Replace(t.inside()))) + "'" + sql[t.end:]
		}
	}
	return sql
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func quoteNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quoteName(name)
	}
	return strings.Join(quoted, ", ")
}

var stringEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`)

func quoteString(s string) string { return "'" + stringEscapes.Replace(s) + "'" }
