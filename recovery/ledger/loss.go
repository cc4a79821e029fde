package ledger

import (
	"database/sql"
	"fmt"
	"time"
)

// loss is a link of the chain that stands for events which went with a damaged
// database. It is hashed like an event, so it cannot be made up to cover a hole.
type loss struct {
	link         // its ID is the last one lost
	first, nanos int64
	// guessed says that the last ID was not known, so the loss reaches far beyond any likely one.
	guessed bool
}

func (l *Ledger) hashLoss(previous []byte, lost loss) []byte {
	return l.sum("loss\n%x\n%d\n%d\n%d\n%t", previous, lost.first, lost.ID, lost.nanos, lost.guessed)
}

func (lost loss) String() string {
	restored := "uhoh.db was restored from a backup at " + time.Unix(0, lost.nanos).Local().Format(time.DateTime)
	if lost.guessed {
		return fmt.Sprintf("any events from %d on are lost, and ids go on at %d: %s", lost.first, lost.ID+1, restored)
	}
	return fmt.Sprintf("%s lost: %s", span(lost.first, lost.ID), restored)
}

// addLoss follows previous with a link that takes up the IDs through last.
func (l *Ledger) addLoss(tx *sql.Tx, previous link, last int64, guessed bool) (loss, error) {
	lost := loss{link: link{ID: last}, first: previous.ID + 1, nanos: time.Now().UnixNano(), guessed: guessed}
	lost.Hash = l.hashLoss(previous.Hash, lost)
	_, err := tx.Exec(`INSERT INTO losses VALUES (?, ?, ?, ?, ?)`, lost.ID, lost.first, lost.nanos, lost.guessed, lost.Hash)
	return lost, err
}

// losses returns them by their first ID.
func (l *Ledger) losses() (map[int64]loss, error) {
	rows, err := l.db.Query(`SELECT id, first, time, guessed, hash FROM losses`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	losses := map[int64]loss{}
	for rows.Next() {
		var lost loss
		if err := rows.Scan(&lost.ID, &lost.first, &lost.nanos, &lost.guessed, &lost.Hash); err != nil {
			return nil, err
		}
		losses[lost.first] = lost
	}
	return losses, rows.Err()
}
