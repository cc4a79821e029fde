package statement

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word                // a keyword or a bare name
	quoted              // a name in quotes
	text                // a string of any kind
	number
	parameter // ?, $1, :name or a variable
	symbol
	terminator // a semicolon, or MySQL's chosen delimiter
	clientLine // a command of psql or sqlite3, or COPY data without an end
)

type token struct {
	raw    string
	offset int
	kind   tokenKind
	// spaced says that white space or a comment comes before it.
	spaced bool
	// unclosed says that the text ends inside it.
	unclosed bool
}

// is reports whether t is the symbol, or the keyword given in upper case.
func (t token) is(s string) bool {
	if len(t.raw) != len(s) {
		return false
	}
	return t.kind == symbol && t.raw == s || t.kind == word && strings.EqualFold(t.raw, s)
}

func (t token) isAny(options ...string) bool { return slices.ContainsFunc(options, t.is) }

func (t token) isName() bool { return t.kind == word || t.kind == quoted }

// keyword returns a word in upper case, and "" for any other token.
func (t token) keyword() string {
	if t.kind != word {
		return ""
	}
	return strings.ToUpper(t.raw)
}

// nesting is 1 for a token that opens brackets and -1 for one that closes them.
func (t token) nesting() int {
	if t.kind == symbol {
		switch t.raw {
		case "(", "[":
			return 1
		case ")", "]":
			return -1
		}
	}
	return 0
}

// content returns what is between the quotes. Backslash escapes stay as written.
func (t token) content() string {
	start := strings.IndexAny(t.raw, "'\"`[$")
	if start < 0 || t.unclosed {
		return ""
	}
	raw := t.raw[start:]
	switch quote := raw[:1]; quote {
	case "$":
		tag := strings.IndexByte(raw[1:], '$') + 2
		return raw[tag : len(raw)-tag]
	case "[":
		return raw[1 : len(raw)-1]
	default:
		return strings.ReplaceAll(raw[1:len(raw)-1], quote+quote, quote)
	}
}

const maxPostgresName = 63

// name returns the name that t stands for.
func (t token) name(d Dialect) string {
	name := t.raw
	if t.kind != word {
		name = t.content()
	}
	if d != Postgres {
		return name
	}
	if t.kind == word {
		name = lowerASCII(name)
	} else if t.raw[0] != '"' {
		name = decodeUnicodeEscapes(name)
	}
	return cutAtRune(name, maxPostgresName)
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c - 'A' + 'a'
		}
	}
	return string(lower)
}

// decodeUnicodeEscapes reads the \XXXX and \+XXXXXX of a U&"name".
func decodeUnicodeEscapes(s string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		digits := 4
		if strings.HasPrefix(after, "+") {
			after, digits = after[1:], 6
		}
		digits = min(digits, len(after))
		if code, err := strconv.ParseInt(after[:digits], 16, 32); err == nil {
			out.WriteRune(rune(code))
			s = after[digits:]
		} else {
			out.WriteByte('\\')
			s = strings.TrimPrefix(after, `\`)
		}
	}
}

func cutAtRune(s string, size int) string {
	if len(s) <= size {
		return s
	}
	for size > 0 && !utf8.RuneStart(s[size]) {
		size--
	}
	return s[:size]
}
