package check

import "uhoh/dbguard/statement"

// Outcome is what one statement would do.
type Outcome struct {
	// Statement is masked.
	Statement string         `json:"statement"`
	Kind      statement.Kind `json:"kind"`
	// Losses is also filled in for a statement that would be refused.
	Losses   []Loss    `json:"losses"`
	Refusals []Refusal `json:"refusals"`
	// Notes say what could not be worked out. One may quote the engine, and so hold a value.
	Notes []string `json:"notes"`
}

// Refused reports whether the engine is sure to refuse the statement.
func (o Outcome) Refused() bool {
	for _, r := range o.Refusals {
		if r.Certain {
			return true
		}
	}
	return false
}

// Loss is rows, values or an object that would be destroyed or overwritten.
type Loss struct {
	Action statement.Action `json:"action"`
	Type   string           `json:"type"`
	Name   string           `json:"name"`
	// Rows is nil for an object without rows. For a column it counts the values that are not NULL.
	Rows      *Count `json:"rows,omitempty"`
	Unbounded bool   `json:"unbounded,omitempty"`
	// Via names what takes it along, if the statement does not name it.
	Via       string `json:"via,omitempty"`
	Protected bool   `json:"protected"`
	// Reason says why it is not protected.
	Reason string `json:"reason,omitempty"`
}

// Count is a number of rows.
type Count struct {
	Count     int64     `json:"count"`
	Precision Precision `json:"precision"`
}

// Precision says how far a count can be trusted.
type Precision string

// The precisions, best first.
const (
	Exact   Precision = "exact"
	AtMost  Precision = "at_most"
	About   Precision = "about" // an earlier statement of the text writes the table
	Unknown Precision = "unknown"
)

// Refusal is a reason for the engine to reject a statement.
type Refusal struct {
	Reason  string `json:"reason"`
	Certain bool   `json:"certain"`
}

func worse(a, b Precision) Precision {
	for _, p := range []Precision{Unknown, About, AtMost} {
		if a == p || b == p {
			return p
		}
	}
	return Exact
}
