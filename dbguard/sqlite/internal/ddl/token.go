// Package ddl takes apart the statements that sqlite_schema holds. SQLite has
// already accepted them, so it finds their parts and does not validate them.
package ddl

import "strings"

// Token is a word, quoted name, string or punctuation mark.
type Token struct {
	Text  string
	Start int
	// Depth counts the parentheses around the token. A parenthesis is outside itself.
	Depth int
}

// End is the offset just past the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is one of the given unquoted lower-case words or marks.
func (t Token) Is(words ...string) bool {
	for _, word := range words {
		if len(word) == len(t.Text) && Fold(t.Text) == word {
			return true
		}
	}
	return false
}

// Name returns the token without its quotes.
func (t Token) Name() string {
	if len(t.Text) < 2 {
		return t.Text
	}
	inner := t.Text[1 : len(t.Text)-1]
	switch quote := t.Text[:1]; quote {
	case "[":
		return inner
	case `"`, "'", "`":
		return strings.ReplaceAll(inner, quote+quote, quote)
	}
	return t.Text
}

// Tokens splits sql, leaving out space and comments.
func Tokens(sql string) []Token {
	var tokens []Token
	for at, depth := 0, 0; at < len(sql); {
		size, blank := scan(sql[at:])
		if sql[at] == ')' {
			depth--
		}
		if !blank {
			tokens = append(tokens, Token{sql[at : at+size], at, depth})
		}
		if sql[at] == '(' {
			depth++
		}
		at += size
	}
	return tokens
}

// scan measures the token, space or comment that s starts with.
func scan(s string) (size int, blank bool) {
	through := func(from int, end string) int {
		if i := strings.Index(s[from:], end); i >= 0 {
			return from + i + len(end)
		}
		return len(s)
	}
	switch b := s[0]; {
	case strings.IndexByte(" \t\n\f\r", b) >= 0:
		return 1, true
	case strings.HasPrefix(s, "\ufeff"):
		return len("\ufeff"), true
	case strings.HasPrefix(s, "--"):
		return through(2, "\n"), true
	case strings.HasPrefix(s, "/*"):
		return through(2, "*/"), true
	case b == '[':
		return through(1, "]"), false
	case b == '\'' || b == '"' || b == '`':
		for size < len(s) && s[size] == b { // a doubled quote goes on
			size = through(size+1, s[:1])
		}
		return size, false
	}
	for size < len(s) && inWord(s[size]) {
		size++
	}
	return max(size, 1), false
}

func inWord(b byte) bool {
	return b >= 0x80 || b == '_' || b == '$' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// Fold lowers ASCII letters only, as SQLite does when it compares names.
func Fold(name string) string {
	folded := []byte(name)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] = b | 0x20
		}
	}
	return string(folded)
}

// Quote makes a name safe to use in SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// String makes an SQL string literal.
func String(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// List quotes names and joins them with commas.
func List(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// items splits the list in the first parentheses of tokens at its commas, and
// returns the index of the closing parenthesis, or -1.
func items(tokens []Token) (list [][]Token, closing int) {
	start, depth := -1, 0
	for i, t := range tokens {
		switch {
		case start < 0:
			if t.Is("(") {
				start, depth = i+1, t.Depth
			}
		case t.Depth == depth+1 && t.Is(","):
			list, start = append(list, tokens[start:i]), i+1
		case t.Depth == depth:
			return append(list, tokens[start:i]), i
		}
	}
	return nil, -1
}

// span returns the text from the first of the tokens to the last.
func span(sql string, tokens []Token) string {
	if len(tokens) == 0 {
		return ""
	}
	return sql[tokens[0].Start:tokens[len(tokens)-1].End()]
}
