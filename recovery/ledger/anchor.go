package ledger

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"uhoh/recovery/internal/fsutil"
)

// anchor is the newest link, kept outside the database.
type anchor struct {
	link
	// Remade is the first event that was added after an anchor was lost. Without
	// it, that event would cover up a chain that was cut short.
	Remade int64  `json:"remade,omitempty"`
	Seal   []byte `json:"seal"`
}

var errBadAnchor = errors.New("ledger.head has been edited")

func (l *Ledger) anchorPath() string { return filepath.Join(l.dir, "ledger.head") }

func (l *Ledger) seal(a anchor) []byte { return l.sum("anchor\n%d\n%x\n%d", a.ID, a.Hash, a.Remade) }

func (l *Ledger) readAnchor() (anchor, error) {
	text, err := os.ReadFile(l.anchorPath())
	if err != nil {
		return anchor{}, err
	}
	var a anchor
	if json.Unmarshal(text, &a) != nil || !bytes.Equal(a.Seal, l.seal(a)) {
		return anchor{}, errBadAnchor
	}
	return a, nil
}

func (l *Ledger) writeAnchor(a anchor) error {
	a.Seal = l.seal(a)
	text, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return fsutil.WriteFile(l.anchorPath(), text)
}

// ensureAnchor runs before events are added, so that no crash leaves events without an anchor.
func (l *Ledger) ensureAnchor(tx *sql.Tx) error {
	_, lost := l.readAnchor()
	if !errors.Is(lost, fs.ErrNotExist) && !errors.Is(lost, errBadAnchor) {
		return nil
	}
	last, err := l.tail(tx)
	if err != nil {
		return err
	}
	a := anchor{link: last}
	if last.ID > 0 || errors.Is(lost, errBadAnchor) {
		a.Remade = last.ID + 1
	}
	return l.writeAnchor(a)
}

// moveAnchor runs in a transaction only to keep other writers out.
func (l *Ledger) moveAnchor(tx *sql.Tx) error {
	a, err := l.readAnchor()
	if err != nil {
		return err
	}
	if a.link, err = l.tail(tx); err != nil {
		return err
	}
	return l.writeAnchor(a)
}
