package statement

import "iter"

// piece is the tokens of one statement.
type piece struct {
	tokens tokens
	source string
	// broken says that a quote, bracket or body has no end, or that it is nested too deeply.
	broken bool
}

// pieces yields the statements of sql. With bodies, the semicolons in the body
// of a routine, trigger or rule end nothing.
func pieces(d Dialect, sql string, bodies bool) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		l := lexer{dialect: d, sql: sql}
		for {
			p, more := readPiece(&l, bodies)
			if n := len(p.tokens); n > 0 {
				last := p.tokens[n-1]
				p.source = sql[p.tokens[0].offset : last.offset+len(last.raw)]
				if !yield(p) {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}

func readPiece(l *lexer, bodies bool) (p piece, more bool) {
	var open body
	depth := 0
	for {
		t := l.next()
		if bodies && depth == 0 {
			open.follow(l.dialect, p.tokens, t)
		}
		inside := open.blocks > 0 || depth > 0 && open.object == "RULE"
		if t.kind == endOfText || t.kind == terminator && (!inside || t.raw != ";") {
			p.broken = p.broken || depth != 0 || open.blocks > 0
			return p, t.kind != endOfText
		}
		p.tokens = append(p.tokens, t)
		depth += t.nesting()
		p.broken = p.broken || t.unclosed || depth < 0 || depth > maxNesting
		if t.kind == clientLine {
			p.broken = true
			return p, true
		}
	}
}

// body follows the BEGIN and END of a statement that holds other statements.
type body struct {
	object string // what a CREATE makes
	blocks int
}

// follow is given each token t outside brackets, with all those before it.
func (b *body) follow(d Dialect, before tokens, t token) {
	last, earlier := before.at(len(before)-1), before.at(len(before)-2)
	switch {
	case b.object == "":
		if before.at(0).isAny("CREATE", "ALTER") && t.isAny("TRIGGER", "FUNCTION", "PROCEDURE", "EVENT", "RULE", "TABLE", "VIEW", "INDEX") {
			b.object = t.keyword()
		} else if d == MySQL && len(before) == 2 && before.startsWith("BEGIN", "NOT") {
			b.object, b.blocks = "BLOCK", 1
		}
	case b.object == "TABLE" || b.object == "VIEW" || b.object == "INDEX":
	case b.blocks > 0 && last.is("END") && (earlier.kind == terminator || earlier.isAny("BEGIN", "ATOMIC")):
		if !t.isAny("IF", "LOOP", "WHILE", "REPEAT", "CASE", "FOR") {
			b.blocks--
		}
	case last.is("BEGIN") && !earlier.is(".") && t.kind == word:
		if d == MySQL {
			b.blocks++
		} else if d == SQLite || t.is("ATOMIC") {
			b.blocks = 1
		}
	}
}
