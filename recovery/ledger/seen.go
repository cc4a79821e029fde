package ledger

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"uhoh/recovery"
)

// Most looks find nothing new, and only move the time at which the head's state
// was last seen. That goes to a small file which is never synced: if it is lost,
// the earlier time in the database holds, and that is true as well. The note is
// sealed with the stored head, so it is void beside any other.

func (l *Ledger) seenPath(source int64) string {
	return filepath.Join(l.dir, locksDir, fmt.Sprintf("seen-%d", source))
}

func (l *Ledger) seenNote(storedHead []byte, nanos uint64) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, nanos), l.sum("seen\n%d\n%s", nanos, storedHead)...)
}

// noteSeen records head if only that time is new in it, and reports whether it did.
func (l *Ledger) noteSeen(source int64, head recovery.Head) bool {
	stored, text, err := l.storedHead(source)
	seen := head.State.Seen
	if err != nil || !seen.After(stored.State.Seen) {
		return false
	}
	head.State.Seen = stored.State.Seen
	if same, err := json.Marshal(head); err != nil || !bytes.Equal(same, text) {
		return false
	}
	f, err := os.OpenFile(l.seenPath(source), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return false
	}
	_, err = f.Write(l.seenNote(text, uint64(seen.UnixNano())))
	return errors.Join(err, f.Close()) == nil
}

func (l *Ledger) readSeen(source int64, storedHead []byte, head *recovery.Head) {
	note, _ := os.ReadFile(l.seenPath(source))
	if len(note) < 8 {
		return
	}
	if nanos := binary.LittleEndian.Uint64(note); bytes.Equal(note, l.seenNote(storedHead, nanos)) {
		head.State.Seen = time.Unix(0, int64(nanos)).UTC()
	}
}
