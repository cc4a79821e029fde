package statement

import "strings"

func (r *reader) query(ts tokens) {
	r.note(Read)
	ts.until("INTO")
	switch {
	case !ts.accept("INTO"):
	case r.dialect == Postgres:
		ts.skip("GLOBAL", "LOCAL", "TEMPORARY", "TEMP", "UNLOGGED", "TABLE")
		r.note(Create, Effect{Action: CreateObject, Type: Table, Name: ts.name(r.dialect)})
	default:
		r.note(Other) // a file or a variable
	}
}

func (r *reader) with(ts tokens) {
	for {
		ts.until("AS")
		ts.skip("AS", "NOT", "MATERIALIZED")
		inside, ok := ts.group()
		if !ok {
			r.note(Unknown)
			return
		}
		r.statement(inside)
		if ts.accept("SEARCH") {
			ts.until("SET")
			ts.take()
			ts.take()
		}
		if ts.accept("CYCLE") {
			ts.until("USING", "RESTRICT")
			if ts.take().is("USING") {
				ts.take()
			}
		}
		if !ts.accept(",") {
			r.statement(ts)
			return
		}
	}
}

// explain runs its statement only with ANALYZE.
func (r *reader) explain(ts tokens) {
	runs := ts.at(0).isAny("ANALYZE", "ANALYSE")
	if options, ok := ts.group(); ok {
		for _, option := range options.split(",") {
			if name := nameOf(option.path(Postgres)).Object; name == "analyze" || name == "analyse" {
				runs = !isOff(option.at(0).raw)
			}
		}
	}
	if !runs {
		r.note(Read)
		return
	}
	r.explained(ts)
}

func isOff(value string) bool {
	value = strings.ToLower(strings.Trim(value, `'"`))
	return value == "false" || value == "off" || value == "0"
}

func (r *reader) explained(ts tokens) {
	ts.skip("ANALYZE", "ANALYSE", "VERBOSE")
	if ts.accept("FORMAT", "=") {
		ts.take()
	}
	r.statement(ts)
}

// analyze gathers statistics, but in MariaDB it may also run a statement.
func (r *reader) analyze(ts tokens) {
	if r.dialect == MySQL && !ts.at(0).isAny("TABLE", "TABLES", "LOCAL", "NO_WRITE_TO_BINLOG") {
		r.explained(ts)
		return
	}
	r.note(Other)
}

func (r *reader) set(ts tokens) {
	switch {
	case r.dialect == MySQL && ts.accept("STATEMENT"):
		ts.until("FOR")
		ts.take()
		r.statement(ts)
	case ts.at(0).isAny("TRANSACTION", "CONSTRAINTS"):
		r.note(Transaction)
	case callsUnknownFunction(ts):
		r.note(Unknown)
	default:
		r.note(Other)
	}
}

var (
	reportingPragmas = wordSet(`table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list
		foreign_key_check integrity_check quick_check database_list collation_list function_list module_list
		pragma_list compile_options page_count freelist_count data_version`)
	// These report when they are given no value.
	settingPragmas = wordSet(`foreign_keys journal_mode user_version schema_version application_id page_size
		encoding synchronous busy_timeout cache_size auto_vacuum`)
)

func (r *reader) pragma(ts tokens) {
	name := strings.ToLower(ts.name(r.dialect).Object)
	if reportingPragmas[name] || settingPragmas[name] && len(ts) == 0 {
		r.note(Read)
		return
	}
	r.note(Other)
}
