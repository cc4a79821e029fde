package statement

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxMasked = 1000
	ellipsis  = "…"
)

// Mask returns sql without its values, as one line of at most 1,000 bytes of
// valid UTF-8. Literals become ?, comments go, and lists of values are collapsed.
//
// sql may be cut off anywhere. Where values cannot be told from the rest, the
// result ends with an ellipsis: at COPY's data, at text that is no statement, and
// after a string whose end depends on whether the server reads backslash escapes.
func Mask(d Dialect, sql string) string {
	if d != Postgres && d != MySQL && d != SQLite {
		return ellipsis
	}
	m := masker{dialect: d, out: make([]byte, 0, min(len(sql), maxMasked)+8)}
	whole := m.mask(sql, false)
	out := strings.TrimRight(string(m.out), "; ")
	if whole && len(out) <= maxMasked {
		return out
	}
	return strings.TrimSpace(cutAtRune(out, maxMasked-len(" "+ellipsis)) + " " + ellipsis)
}

type masker struct {
	dialect Dialect
	out     []byte
	// rows has an entry for each open parenthesis, after one for the outside.
	rows []row
}

// row locates in the output a pair of parentheses, and the pair before it in the same list.
type row struct{ start, previousStart, previousEnd int }

// mask reports whether it got to the end of sql.
func (m *masker) mask(sql string, inBlock bool) (whole bool) {
	l := lexer{dialect: m.dialect, sql: sql}
	place := position{dialect: m.dialect}
	t := l.next()
	for t.kind == terminator {
		t = l.next()
	}
	if verb := t.keyword(); !inBlock && t.kind != endOfText && !t.is("(") && readerFor(verb) == nil && plainVerbs[verb] == "" {
		return false
	}
	t.spaced = inBlock
	for t.kind != endOfText {
		// A repeated row is written before it is taken back, so there is room beyond the limit.
		if len(m.out) > 2*maxMasked {
			return false
		}
		copyData := l.copyIn
		next := l.next()
		if t.isAny("-", "+") && next.kind == number && place.startsOperand() {
			next.spaced = t.spaced
			t, next = next, l.next()
		}
		if (t.spaced || place.last.is(",")) && t.kind != terminator && !t.isAny(",", ")") && !place.last.is("(") {
			m.out = append(m.out, ' ')
		}
		switch {
		case t.kind == clientLine:
			return false
		case !inBlock && m.dialect == Postgres && place.verb.is("DO") && showsAsCode(t, place, next, l):
			m.out = append(m.out, "$$"...)
			if !m.mask(t.content(), true) {
				return false
			}
			m.out = append(m.out, " $$"...)
		case place.holdsValue(t, next):
			m.value()
			if t.unclosed || m.endIsUncertain(t) {
				return false
			}
		default:
			m.write(t)
		}
		if copyData {
			return next.kind == endOfText
		}
		place.advance(t)
		t = next
	}
	return true
}

// showsAsCode reports whether t is the body of a DO in PL/pgSQL. l is a copy, placed after next.
func showsAsCode(t token, place position, next token, l lexer) bool {
	if t.kind != text || t.raw[0] != '$' || t.unclosed {
		return false
	}
	if !place.last.is("DO") && !isPLpgSQL(place.last) || next.is("LANGUAGE") && !isPLpgSQL(l.next()) {
		return false
	}
	code := lexer{dialect: Postgres, sql: t.content()}
	return code.next().isAny("BEGIN", "DECLARE", "<<") && !code.next().is("{")
}

// endIsUncertain reports whether a string would end elsewhere under the
// server's other setting for backslashes, so that later values would pass for words.
func (m *masker) endIsUncertain(t token) bool {
	if t.kind != text || m.dialect == SQLite || m.dialect == Postgres && strings.IndexByte("$eE", t.raw[0]) >= 0 {
		return false
	}
	quote := t.raw[len(t.raw)-1]
	for i := 0; i < len(t.raw)-1; i++ {
		if t.raw[i] == '\\' {
			if i++; t.raw[i] == quote {
				return true
			}
		}
	}
	return false
}

// value writes a ?, of which a list shows three.
func (m *masker) value() {
	const shown, more = "?, ?, ?, ", ellipsis + ", "
	switch {
	case bytes.HasSuffix(m.out, []byte(shown+more)):
		m.out = m.out[:len(m.out)-len(", ")]
	case bytes.HasSuffix(m.out, []byte(shown)):
		m.out = append(m.out, ellipsis...)
	default:
		m.out = append(m.out, '?')
	}
}

func (m *masker) write(t token) {
	if t.kind != symbol && t.kind != terminator {
		m.writePrintable(t.raw)
		return
	}
	switch {
	case t.kind == terminator:
		m.out = append(m.out, ';')
	case t.raw == "(":
		m.openRow()
	case t.raw == ")":
		m.closeRow()
	default:
		m.writePrintable(t.raw)
	}
}

func (m *masker) writePrintable(s string) {
	for _, c := range cutAtRune(s, maxMasked+utf8.UTFMax) {
		if !unicode.IsPrint(c) {
			c = unicode.ReplacementChar
		}
		m.out = utf8.AppendRune(m.out, c)
	}
}

func (m *masker) openRow() {
	if len(m.rows) == 0 {
		m.rows = append(m.rows, row{})
	}
	m.rows[len(m.rows)-1].start = len(m.out)
	m.rows = append(m.rows, row{})
	m.out = append(m.out, '(')
}

// closeRow takes back parentheses that repeat the pair before them in a list.
func (m *masker) closeRow() {
	m.out = append(m.out, ')')
	if len(m.rows) < 2 {
		return
	}
	m.rows = m.rows[:len(m.rows)-1]
	r := &m.rows[len(m.rows)-1]
	between := string(m.out[r.previousEnd:r.start])
	if (between == ", " || between == ", "+ellipsis+", ") && bytes.Equal(m.out[r.previousStart:r.previousEnd], m.out[r.start:]) {
		m.out = append(m.out[:r.previousEnd], ", "+ellipsis...)
		return
	}
	r.previousStart, r.previousEnd = r.start, len(m.out)
}
