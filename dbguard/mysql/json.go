package mysql

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// exactJSON wraps the literal of a document so that MySQL stores the numbers that
// it printed. Its JSON parser is a digit off for about one long double in ten,
// and reads a DECIMAL as a double, so those numbers are set again from SQL.
func exactJSON(literal string, document []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var root any
	if decoder.Decode(&root) != nil {
		return literal // for the server to refuse
	}
	replacements := appendReplacements(nil, "$", root)
	if len(replacements) == 0 {
		return literal
	}
	return "JSON_REPLACE(" + literal + ", " + strings.Join(replacements, ", ") + ")"
}

func appendReplacements(list []string, path string, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			quoted, _ := json.Marshal(key) // a string always encodes
			list = appendReplacements(list, path+"."+string(quoted), value[key])
		}
	case []any:
		for i, element := range value {
			list = appendReplacements(list, path+"["+strconv.Itoa(i)+"]", element)
		}
	case json.Number:
		if literal := numberLiteral(string(value)); literal != "" {
			list = append(list, quoteString(path), literal)
		}
	}
	return list
}

// numberLiteral returns the SQL for a number that MySQL printed in a document,
// or "" if its JSON parser gets it right.
func numberLiteral(number string) string {
	if strings.ContainsAny(number, "eE") {
		return number
	}
	if !strings.Contains(number, ".") {
		if len(number) < len("9223372036854775807") {
			return ""
		}
		return number
	}
	f, _ := strconv.ParseFloat(number, 64) // out of range, it is not a double either
	shortest, size := strconv.FormatFloat(f, 'f', -1, 64), math.Abs(f)
	switch isDouble := shortest == number && size >= 1e-15 || shortest+".0" == number && size < 1e15; {
	case !isDouble:
		return number
	case len(number) > 16:
		return number + "e0"
	}
	return ""
}
