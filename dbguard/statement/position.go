package statement

// position follows a statement just far enough to tell where a word or a quoted name is really a value.
type position struct {
	dialect       Dialect
	verb          token
	last, earlier token
	depth         int

	account    bool // it is about a user or role
	updates    bool // its SET assigns columns
	assigning  bool // in that SET
	setting    settingPart
	namesTable bool // the last tokens name the table of an INSERT or CREATE TABLE
	columnList bool // in the parentheses after that name
}

// settingPart is a place in SET name = value, or in a PRAGMA. A bare word is a string there.
type settingPart uint8

const (
	noSetting settingPart = iota
	settingName
	settingValue
)

func (p *position) startsOperand() bool {
	return p.last.kind == symbol && p.last.nesting() >= 0 || p.last.isAny("SELECT", "DEFAULT", "THEN", "ELSE", "BETWEEN", "AND")
}

func (p *position) holdsValue(t, next token) bool {
	switch {
	case t.kind == text, t.kind == number, t.unclosed:
		return true
	case t.kind == parameter:
		return t.raw[0] == '?' || p.dialect == Postgres
	case !t.isName():
		return false
	case t.isAny("TRUE", "FALSE"):
		return true
	case p.setting == settingValue:
		return !next.is("(")
	case p.account && (p.last.is("PASSWORD") || p.last.is("BY") && p.earlier.is("IDENTIFIED")):
		return !t.isAny("NULL", "EXPIRE", "PASSWORD", "RANDOM")
	case p.dialect != SQLite:
		return false
	case p.last.is("DEFAULT"):
		return !t.isAny("NULL", "VALUES", "CURRENT_TIME", "CURRENT_DATE", "CURRENT_TIMESTAMP", "ON", "DEFERRABLE")
	case p.verb.is("ATTACH") && p.last.is("KEY"):
		return true
	}
	// SQLite takes "x" for a string wherever an expression may stand and no column has that name.
	return t.raw[0] == '"' && !p.mustBeName(next)
}

func (p *position) mustBeName(next token) bool {
	switch {
	case p.last.is("."), next.is("."), p.setting == settingName:
		return true
	case p.last.is("FROM"):
		return !p.earlier.is("DISTINCT")
	case p.columnList && p.depth == 1, p.assigning && p.depth == 0:
		if p.last.isAny("(", ",", "SET") {
			return true
		}
	}
	return !p.verb.isAny("VACUUM", "ATTACH") && p.last.isAny("INTO", "UPDATE", "TABLE", "JOIN", "INDEX", "VIEW",
		"TRIGGER", "EXISTS", "COLUMN", "ADD", "DROP", "RENAME", "TO", "AS", "REFERENCES", "CONSTRAINT")
}

func (p *position) advance(t token) {
	if t.kind == terminator {
		*p = position{dialect: p.dialect}
		return
	}
	if p.verb.kind == endOfText {
		p.verb = t
	}
	p.followSetting(t)
	if p.dialect == SQLite {
		p.followColumns(t)
	}
	if t.kind == word {
		p.updates = p.updates || t.is("UPDATE") || t.is("INSERT") || t.is("REPLACE") && !p.last.is("OR")
		p.account = p.account || t.is("IDENTIFIED") || p.last.isAny("CREATE", "ALTER") && t.isAny("USER", "ROLE", "GROUP")
	}
	p.depth += t.nesting()
	p.earlier, p.last = p.last, t
}

func (p *position) followSetting(t token) {
	switch {
	case t.is("SET") && !p.updates, t.is("PRAGMA"):
		p.setting = settingName
	case p.setting == settingName && (t.isAny("=", "TO") || t.is("(") && p.verb.is("PRAGMA")):
		p.setting = settingValue
	case p.setting == settingName && (t.isAny("DEFAULT", "NOT", "NULL") || !t.isName() && !t.is(".") && t.kind != parameter):
		p.setting = noSetting
	case p.setting == settingValue && p.dialect == MySQL:
		p.setting = noSetting
	}
}

func (p *position) followColumns(t token) {
	if p.depth > 0 {
		return
	}
	p.columnList = p.namesTable && t.is("(")
	p.namesTable = t.isName() && (p.last.isAny("INTO", "TABLE", "EXISTS") || p.last.is(".") && p.namesTable) || t.is(".") && p.namesTable
	p.assigning = t.is("SET") || p.assigning && !t.isAny("WHERE", "FROM", "RETURNING", "ORDER", "LIMIT")
}
