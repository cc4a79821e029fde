package ddl

// IndexTerms returns what a CREATE INDEX statement indexes, without sort orders, and its condition or "".
func IndexTerms(sql string) (terms []string, where string) {
	tokens := Tokens(sql)
	list, closing := items(tokens)
	for _, item := range list {
		if last := len(item) - 1; last > 0 && item[last].Is("asc", "desc") {
			item = item[:last]
		}
		terms = append(terms, span(sql, item))
	}
	if closing >= 0 && closing+1 < len(tokens) && tokens[closing+1].Is("where") {
		where = span(sql, tokens[closing+2:])
	}
	return terms, where
}
