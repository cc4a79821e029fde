package ignore

import (
	"slices"
	"strings"
)

// glob is a compiled wildcard pattern, with one segment for each name of a path.
// Matching only ever returns to the latest wildcard, so its cost is at most the
// pattern's length times the path's.
type glob []segment

type segment struct {
	anyDepth bool // stands for any number of names, or none
	tokens   []token
}

// token is a star, or else one byte: literal, or any of class.
type token struct {
	star    bool
	literal byte
	class   *byteSet
}

var (
	anyName  = segment{tokens: []token{{star: true}}}
	anyDepth = segment{anyDepth: true}
)

// compile reports false for a malformed pattern, which in git matches nothing.
func compile(text string, foldCase bool) (glob, bool) {
	var g glob
	var tokens []token
	for text != "" {
		c, rest := text[0], text[1:]
		switch c {
		case '/':
			g, tokens = append(g, segment{tokens: tokens}), nil
		case '*':
			rest = strings.TrimLeft(rest, "*")
			double := len(text)-len(rest) > 1 && len(tokens) == 0
			switch {
			case double && rest == "":
				return append(g, anyName, anyDepth), true
			case double && rest[0] == '/':
				g, rest = append(g, anyDepth), rest[1:]
			case double && strings.HasPrefix(rest, `\/`):
				g, rest = append(g, anyName, anyDepth), rest[2:]
			default:
				tokens = append(tokens, token{star: true})
			}
		case '?':
			tokens = append(tokens, token{class: &everyByte})
		case '[':
			class, after, ok := parseClass(rest, foldCase)
			if !ok {
				return nil, false
			}
			tokens, rest = append(tokens, token{class: &class}), after
		case '\\':
			if rest == "" {
				return nil, false
			}
			if rest[0] != '/' {
				// Git does not fold the case of an escaped letter.
				tokens, rest = append(tokens, token{literal: rest[0]}), rest[1:]
			}
		default:
			if foldCase {
				c = lowerByte(c)
			}
			tokens = append(tokens, token{literal: c})
		}
		text = rest
	}
	return append(g, segment{tokens: tokens}), true
}

func (g glob) matches(path string) bool {
	next, at := 0, 0
	retryNext, retryAt := -1, 0
	for at <= len(path) {
		if next < len(g) && g[next].anyDepth {
			next++
			retryNext, retryAt = next, at
			continue
		}
		if name := firstName(path[at:]); next < len(g) && g[next].matches(name) {
			next, at = next+1, at+len(name)+1
			continue
		}
		if retryNext < 0 {
			return false
		}
		retryAt += len(firstName(path[retryAt:])) + 1
		next, at = retryNext, retryAt
	}
	return !slices.ContainsFunc(g[next:], func(s segment) bool { return !s.anyDepth })
}

// matchesBelow reports whether g could match a path that continues prefix,
// which is empty or ends in a slash.
func (g glob) matchesBelow(prefix string) bool {
	for _, s := range g {
		if prefix == "" || s.anyDepth {
			return true
		}
		var name string
		if name, prefix, _ = strings.Cut(prefix, "/"); !s.matches(name) {
			return false
		}
	}
	return false
}

func (g glob) lastByte() byteSet {
	tokens := g[len(g)-1].tokens
	if len(tokens) == 0 {
		return everyByte
	}
	switch last := tokens[len(tokens)-1]; {
	case last.star:
		return everyByte
	case last.class != nil:
		return *last.class
	default:
		var set byteSet
		set.add(last.literal, last.literal)
		return set
	}
}

func (s *segment) matches(name string) bool {
	next, at := 0, 0
	retryNext, retryAt := -1, 0
	for at < len(name) {
		switch {
		case next < len(s.tokens) && s.tokens[next].star:
			next++
			retryNext, retryAt = next, at
		case next < len(s.tokens) && s.tokens[next].accepts(name[at]):
			next, at = next+1, at+1
		case retryNext >= 0:
			retryAt++
			next, at = retryNext, retryAt
		default:
			return false
		}
	}
	// Runs of stars were compiled to one.
	return next == len(s.tokens) || next == len(s.tokens)-1 && s.tokens[next].star
}

func (t token) accepts(c byte) bool {
	if t.class != nil {
		return t.class.has(c)
	}
	return t.literal == c
}

func firstName(path string) string {
	name, _, _ := strings.Cut(path, "/")
	return name
}

// lower folds ASCII only, as git does, and leaves invalid UTF-8 alone.
func lower(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return s
	}
	folded := []byte(s)
	for i, c := range folded {
		folded[i] = lowerByte(c)
	}
	return string(folded)
}

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
