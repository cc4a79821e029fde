package statement

import "strings"

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// beforeParentheses are keywords and types that parentheses may follow without being a call.
var beforeParentheses = wordSet(`all analyze and any array as between by case copy cube distinct else elsif except exists
	explain filter from group having if ilike in index intersect is join key lateral like limit materialized not offset
	on or over partition perform return rollup row select sets some then to union using values verbose when where while with zone against
	bernoulli system repeatable bit char character decimal float numeric varchar varying time timestamp timestamptz interval`)

// harmlessFunctions are built into an engine, and change nothing.
var harmlessFunctions = wordSet(`count sum avg min max total every bool_and bool_or array_agg string_agg group_concat
	stddev stddev_pop stddev_samp variance var_pop var_samp percentile_cont percentile_disc mode corr bit_and bit_or
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value grouping
	cast convert coalesce nullif ifnull isnull iif greatest least typeof pg_typeof
	abs ceil ceiling floor round trunc truncate mod pow power sqrt exp ln log log2 log10 sign pi sin cos tan div random rand
	length char_length character_length octet_length bit_length lower upper lcase ucase initcap trim ltrim rtrim btrim
	lpad rpad left right substr substring substring_index mid position strpos instr locate replace translate overlay reverse repeat
	concat concat_ws format printf split_part starts_with ascii chr unicode hex unhex to_hex encode decode md5 sha1 sha2 sha256 crc32
	quote quote_ident quote_literal quote_nullable field find_in_set glob match
	regexp_replace regexp_match regexp_matches regexp_like regexp_substr regexp_split_to_array regexp_split_to_table
	now current_timestamp current_date current_time localtimestamp clock_timestamp statement_timestamp curdate curtime sysdate
	utc_timestamp date datetime julianday strftime unixepoch unix_timestamp from_unixtime age extract date_part date_trunc date_bin
	date_add date_sub adddate subdate datediff timediff timestampdiff timestampadd date_format str_to_date convert_tz timezone
	year quarter month week day dayofweek dayofmonth weekday last_day hour minute second make_date make_interval
	to_char to_date to_number to_timestamp generate_series generate_subscripts unnest cardinality
	array_length array_to_string array_position array_append array_remove array_cat string_to_array
	json to_json to_jsonb row_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg json_build_object jsonb_build_object
	json_build_array jsonb_build_array json_array_length jsonb_array_length json_array_elements jsonb_array_elements
	jsonb_array_elements_text json_each jsonb_each jsonb_each_text jsonb_object_keys json_typeof jsonb_typeof jsonb_pretty jsonb_set
	jsonb_path_query jsonb_path_exists jsonb_extract_path_text json_extract json_unquote json_object json_array json_arrayagg
	json_objectagg json_group_array json_group_object json_contains json_keys json_length json_type json_valid json_value json_tree
	to_tsvector to_tsquery plainto_tsquery websearch_to_tsquery ts_rank gen_random_uuid uuid
	version sqlite_version database schema user current_user current_database current_schema current_setting
	last_insert_rowid changes row_count found_rows to_regclass to_regtype format_type obj_description col_description
	pg_size_pretty pg_relation_size pg_total_relation_size pg_table_size pg_indexes_size pg_database_size pg_column_size
	pg_get_constraintdef pg_get_indexdef pg_get_viewdef pg_get_functiondef pg_get_triggerdef pg_get_expr pg_get_userbyid
	pg_get_serial_sequence pg_table_is_visible pg_backend_pid pg_is_in_recovery pg_blocking_pids has_table_privilege
	pragma_table_info pragma_index_list pragma_foreign_key_list`)

// callsUnknownFunction reports whether ts calls a function that might write.
func callsUnknownFunction(ts tokens) bool {
	if ts.startsWith("PRAGMA") {
		return false
	}
	for i, t := range ts {
		if !t.isName() || !ts.at(i+1).is("(") {
			continue
		}
		name, before := strings.ToLower(t.raw), ts.at(i-1)
		switch {
		case before.is("."):
			if !ts.at(i-2).is("PG_CATALOG") || !harmlessFunctions[name] {
				return true
			}
		case beforeParentheses[name], harmlessFunctions[name]:
		case before.isAny("AS", "::", ")"), namesCommonTable(ts[i+1:]):
			// A type, or an alias with its columns.
			if before.is(")") && closesDistinctOn(ts[:i]) {
				return true
			}
		default:
			return true
		}
	}
	return false
}

// namesCommonTable reports whether ts is the column list of a CTE, and what follows it.
func namesCommonTable(ts tokens) bool {
	ts.group()
	if !ts.accept("AS") {
		return false
	}
	if ts.at(0).isAny("NOT", "MATERIALIZED") {
		return ts.at(1).isAny("MATERIALIZED", "(")
	}
	return ts.at(0).is("(") && ts.at(1).isAny("SELECT", "VALUES", "WITH")
}

// closesDistinctOn reports whether ts ends with ON (...), after which a name is no alias.
func closesDistinctOn(ts tokens) bool {
	depth := 0
	for i := len(ts) - 1; i >= 0; i-- {
		if depth += ts[i].nesting(); depth == 0 {
			return ts.at(i - 1).is("ON")
		}
	}
	return false
}
