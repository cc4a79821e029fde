package statement

// KeyAction is what a foreign key does to the rows that refer to one that is deleted or changed.
type KeyAction string

// The actions of a foreign key.
const (
	NoAction   KeyAction = ""
	Restrict   KeyAction = "RESTRICT"
	Cascade    KeyAction = "CASCADE"
	SetNull    KeyAction = "SET NULL"
	SetDefault KeyAction = "SET DEFAULT"
)

// KeyActions is how a foreign key behaves.
type KeyActions struct {
	OnDelete, OnUpdate KeyAction
	// Deferred says that it is checked at the commit.
	Deferred bool
}

// ActionsOf reads the definition of a foreign key.
func ActionsOf(d Dialect, definition string) KeyActions {
	var actions KeyActions
	for p := range pieces(d, definition, false) {
		for ts := p.tokens; len(ts) > 0; {
			switch {
			case ts.accept("ON", "DELETE"):
				actions.OnDelete = keyAction(ts)
			case ts.accept("ON", "UPDATE"):
				actions.OnUpdate = keyAction(ts)
			case ts.accept("INITIALLY", "DEFERRED"):
				actions.Deferred = true
			default:
				ts.take()
			}
		}
	}
	return actions
}

func keyAction(ts tokens) KeyAction {
	switch {
	case ts.at(0).isAny("RESTRICT", "CASCADE"):
		return KeyAction(ts[0].keyword())
	case ts.accept("SET"):
		return KeyAction("SET " + ts.at(0).keyword())
	}
	return NoAction
}
