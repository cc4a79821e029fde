package statement

import "iter"

// tokens is a stretch of a statement. The methods with a pointer consume its start.
type tokens []token

// at returns the zero token outside the stretch.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// outer yields the tokens outside all brackets and CASE expressions, and those that open them.
func (ts tokens) outer() iter.Seq2[int, token] {
	return func(yield func(int, token) bool) {
		depth, cases := 0, 0
		for i, t := range ts {
			// After a dot even a reserved word is a name.
			if t.kind == word && ts.at(i-1).is(".") {
				continue
			}
			if depth == 0 && cases == 0 && !yield(i, t) {
				return
			}
			depth += t.nesting()
			if depth == 0 && t.is("CASE") && !ts.at(i-1).is("AS") {
				cases++
			} else if depth == 0 && cases > 0 && t.is("END") {
				cases--
			}
		}
	}
}

// index finds the first outer token that is one of options, or else returns the length.
func (ts tokens) index(options ...string) int {
	for i, t := range ts.outer() {
		if t.isAny(options...) && (!t.is("FROM") || !ts.at(i-1).is("DISTINCT")) {
			return i
		}
	}
	return len(ts)
}

func (ts tokens) has(options ...string) bool { return ts.index(options...) < len(ts) }

// split cuts at the outer separators.
func (ts tokens) split(separators ...string) []tokens {
	var parts []tokens
	for {
		parts = append(parts, ts.until(separators...))
		if len(ts) == 0 {
			return parts
		}
		ts.take()
	}
}

func (ts tokens) startsWith(words ...string) bool {
	for i, w := range words {
		if !ts.at(i).is(w) {
			return false
		}
	}
	return true
}

func (ts *tokens) take() token {
	t := ts.at(0)
	*ts = (*ts)[min(1, len(*ts)):]
	return t
}

// accept consumes the words if they come next, in this order.
func (ts *tokens) accept(words ...string) bool {
	if !ts.startsWith(words...) {
		return false
	}
	*ts = (*ts)[len(words):]
	return true
}

// skip consumes any number of the options.
func (ts *tokens) skip(options ...string) {
	for ts.at(0).isAny(options...) {
		ts.take()
	}
}

// until consumes and returns what comes before the first outer one of options.
func (ts *tokens) until(options ...string) tokens {
	i := ts.index(options...)
	before := (*ts)[:i]
	*ts = (*ts)[i:]
	return before
}

// group consumes parentheses, if they come next, and returns what they hold.
func (ts *tokens) group() (inside tokens, ok bool) {
	if !ts.at(0).is("(") {
		return nil, false
	}
	depth := 0
	for i, t := range *ts {
		if depth += t.nesting(); depth == 0 {
			inside, *ts = (*ts)[1:i], (*ts)[i+1:]
			return inside, true
		}
	}
	return nil, false
}

// path consumes a dotted name. SQLite also takes a string for a name, and so does MySQL under ANSI_QUOTES.
func (ts *tokens) path(d Dialect) []string {
	var parts []string
	for ts.at(0).isName() || ts.at(0).kind == text && d != Postgres {
		parts = append(parts, ts.take().name(d))
		if !ts.accept(".") {
			break
		}
	}
	return parts
}

func (ts *tokens) name(d Dialect) Name { return nameOf(ts.path(d)) }
