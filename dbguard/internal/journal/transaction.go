package journal

import (
	"encoding/json"
	"time"

	"uhoh/dbguard/internal/engine"
)

// AppendTransaction appends txn in JSON, without the fields that are empty. A busy
// server commits so often that encoding/json's reflection would be felt by its writers.
func AppendTransaction(dst []byte, txn engine.Transaction) []byte {
	dst = appendString(append(dst, `{"ID":`...), txn.ID)
	if !txn.Time.IsZero() {
		dst = append(txn.Time.UTC().AppendFormat(append(dst, `,"Time":"`...), time.RFC3339Nano), '"')
	}
	if txn.User != "" {
		dst = appendString(append(dst, `,"User":`...), txn.User)
	}
	if txn.Application != "" {
		dst = appendString(append(dst, `,"Application":`...), txn.Application)
	}
	if len(txn.Statements) > 0 {
		dst = append(dst, `,"Statements":[`...)
		for _, s := range txn.Statements {
			dst = append(appendString(dst, s), ',')
		}
		dst[len(dst)-1] = ']'
	}
	if txn.DDL {
		dst = append(dst, `,"DDL":true`...)
	}
	if txn.Cascades {
		dst = append(dst, `,"Cascades":true`...)
	}
	if txn.Net {
		dst = append(dst, `,"Net":true`...)
	}
	return append(dst, '}')
}

func appendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if b := s[i]; b < ' ' || b > '~' || b == '"' || b == '\\' {
			text, _ := json.Marshal(s) // strings always encode
			return append(dst, text...)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}
