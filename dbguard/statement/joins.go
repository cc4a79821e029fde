package statement

var (
	joinWords  = []string{",", "JOIN", "STRAIGHT_JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "OUTER", "NATURAL"}
	notAliases = append([]string{"ON", "USING", "USE", "FORCE", "IGNORE", "INDEXED", "NOT", "FOR"}, joinWords...)
)

// maxJoined is more tables than any engine joins.
const maxJoined = 256

func (r *reader) tableRef(ts *tokens) tableRef {
	var t tableRef
	t.only = r.dialect == Postgres && ts.accept("ONLY")
	if inside, ok := ts.group(); ok {
		t.name, t.derived = inside.name(r.dialect), !t.only
	} else {
		t.name = ts.name(r.dialect)
	}
	ts.accept("*")
	if r.dialect == MySQL && ts.accept("PARTITION") {
		_, t.narrowed = ts.group()
	}
	if ts.accept("AS") || ts.at(0).isName() && !ts.at(0).isAny(notAliases...) {
		t.alias = ts.name(r.dialect).Object
	}
	t.narrowed = t.narrowed || ts.startsWith("FOR", "PORTION")
	return t
}

// tableList reads tables that are listed or joined.
func (r *reader) tableList(ts tokens) []tableRef {
	var tables []tableRef
	listed := 0 // a join reaches back to the last comma
	for len(ts) > 0 && len(tables) < maxJoined {
		var keepsLeft, keepsRight, picks bool
		for ts.at(0).isAny(joinWords...) {
			switch t := ts.take(); {
			case t.is(","):
				listed = len(tables)
			case t.is("LEFT"):
				keepsLeft = true
			case t.is("RIGHT"):
				keepsRight = true
			case t.is("NATURAL"):
				picks = true
			}
		}
		right := len(tables)
		rest := ts
		if inside, ok := rest.group(); ok && !inside.at(0).isAny("SELECT", "WITH", "VALUES", "TABLE") {
			tables, ts = append(tables, r.tableList(inside)...), rest
		} else {
			tables = append(tables, r.tableRef(&ts))
		}
		tail := untilJoin(&ts)
		tail.until("ON", "USING")
		if tail.accept("USING") || tail.accept("ON") && r.truth(tail) != always {
			picks = true
		}
		for i := listed; i < len(tables) && picks; i++ {
			if i < right && !keepsLeft || i >= right && !keepsRight {
				tables[i].narrowed = true
			}
		}
	}
	if len(ts) > 0 {
		return nil
	}
	return tables
}

// untilJoin consumes what comes before the next table.
func untilJoin(ts *tokens) tokens {
	all := *ts
	for i, t := range all.outer() {
		function := t.isAny("LEFT", "RIGHT") && all.at(i+1).is("(")
		if t.isAny(joinWords...) && !function && !all.at(i-1).is("FOR") {
			*ts = all[i:]
			return all[:i]
		}
	}
	*ts = nil
	return all
}
