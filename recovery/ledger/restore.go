package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"uhoh/recovery"
	"uhoh/recovery/internal/datadir"
	"uhoh/recovery/internal/fsutil"
)

const (
	// guessedIDs is how many IDs are skipped when nothing tells the last one used.
	guessedIDs = 1_000_000
	// closingWait is how long a restore waits for other processes to close the ledger.
	closingWait = 2 * time.Second
)

// Restored reports on RestoreLatest.
type Restored struct {
	// Backup is the file that was used, and Time when it was made.
	Backup string    `json:"backup"`
	Time   time.Time `json:"time"`
	// Events counts those that the backup holds. Lost says which came after it, if any did.
	Events int64  `json:"events"`
	Lost   string `json:"lost,omitempty"`
	// Skipped says why newer backups were passed over.
	Skipped []string `json:"skipped"`
	// Quarantined lists where the old files are now.
	Quarantined []string `json:"quarantined"`
}

// RestoreLatest replaces a lost or damaged database in dir with the newest backup
// that verifies. No [Ledger] may be open there, in any process. A sound database
// is left alone, with [recovery.ErrRefused], since a backup can only have less.
// The store's index counts as stale afterwards, until it is repaired.
func RestoreLatest(ctx context.Context, dir string, key []byte) (Restored, error) {
	r := &restore{Ledger: &Ledger{dir: dir, key: key}, result: Restored{Skipped: []string{}, Quarantined: []string{}}}
	unlock, err := r.lockUnused(ctx)
	if err != nil {
		return r.result, err
	}
	defer unlock()
	if r.drafts, err = r.openDrafts(ctx); err != nil {
		return r.result, err
	}
	defer r.drafts.close()
	if err := r.examine(); err != nil {
		return r.result, err
	}
	backups, err := r.backups()
	if err != nil {
		return r.result, err
	}
	for _, b := range backups {
		draft, head, err := r.prepare(b)
		if err == nil {
			r.result.Backup, r.result.Time = r.backupPath(b), b.time
			err = r.install(draft, head)
			return r.result, err
		}
		// Only damage is a reason to go further back; a full disk is not.
		if !errors.Is(err, errBadBackup) {
			return r.result, err
		}
		r.result.Skipped = append(r.result.Skipped, err.Error())
	}
	return r.result, recovery.WithHint(recovery.Errorf(recovery.ErrNotFound, "%s holds no backup that verifies; nothing was changed", filepath.Join(dir, backupsDir)),
		"put "+databaseFile+" back from a backup of your own, or move the data directory aside to start afresh")
}

// lockUnused keeps a process from writing on to a file that is about to be moved aside.
func (l *Ledger) lockUnused(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Join(l.dir, locksDir), 0o700); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, closingWait)
	defer cancel()
	unlock, err = fsutil.Lock(waiting, filepath.Join(l.dir, locksDir, inUseLock), false)
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		err = recovery.WithHint(errors.New("another uhoh process has the ledger open; nothing was changed"), "run `uhoh stop`, and then this again")
	}
	return unlock, err
}

type restore struct {
	*Ledger // not connected
	drafts  *drafts
	result  Restored
	// lastID is the highest ID that is known to have been used, and sure says that no higher one was.
	lastID int64
	sure   bool
	remade int64
}

// examine learns what it can from the old files. It opens a copy, since SQLite would change them.
func (r *restore) examine() error {
	anchored, err := r.readAnchor()
	r.lastID, r.sure, r.remade = anchored.ID, err == nil, anchored.Remade
	if info, err := os.Stat(r.path()); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	path, err := r.drafts.copyOf(r.path())
	if errors.Is(err, syscall.EIO) {
		return nil
	} else if err != nil {
		return err
	}
	err = r.withDraft(path, func(old *Ledger) error {
		var last int64
		if old.db.QueryRow(`SELECT max(id) FROM events`).Scan(&last) == nil && last > r.lastID && last < r.lastID+guessedIDs {
			r.lastID = last
		}
		return old.checkAll(anchored.link)
	})
	switch {
	case err == nil:
		return recovery.WithHint(recovery.Errorf(recovery.ErrRefused, "%s is intact, and a backup would only lose what came after it; nothing was changed", databaseFile),
			"`uhoh doctor --fix` repairs the rest of the data directory")
	case errors.Is(err, recovery.ErrNewer):
		return err
	}
	return nil
}

var errBadBackup = errors.New("bad backup")

// prepare makes a draft of the backup whose chain accounts for the lost events, and returns its last link.
func (r *restore) prepare(b backup) (path string, head link, err error) {
	if err := r.checkSeal(b); err != nil {
		return "", head, recovery.Errorf(errBadBackup, "%w", err)
	}
	if path, err = r.drafts.copyOf(r.backupPath(b)); err != nil {
		return "", head, err
	}
	// The seal shows that this is the file that was checked when it was made.
	err = r.withDraft(path, func(draft *Ledger) error {
		return draft.transact(func(tx *sql.Tx) error {
			if err := tx.QueryRow(`SELECT count(*) FROM events`).Scan(&r.result.Events); err != nil {
				return err
			}
			if head, err = lastLink(tx); err != nil {
				return err
			}
			last := max(r.lastID, head.ID)
			if !r.sure {
				last = (last/guessedIDs + 2) * guessedIDs
			}
			if last == head.ID {
				return nil
			}
			lost, err := draft.addLoss(tx, head, last, !r.sure)
			if r.remade > head.ID {
				r.remade = 0 // the doubt was about events that are now known to be lost
			}
			head, r.result.Lost = lost.link, lost.String()
			return err
		})
	})
	return path, head, err
}

// install can be cut short at any point and run again: the anchor keeps the
// last ID before the old database goes.
func (r *restore) install(draft string, head link) error {
	if err := datadir.MarkIndexStale(r.dir); err != nil {
		return err
	}
	if err := r.writeAnchor(anchor{link: head, Remade: r.remade}); err != nil {
		return err
	}
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if _, err := os.Lstat(r.path() + suffix); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		moved, err := datadir.Quarantine(r.dir, r.path()+suffix)
		if err != nil {
			return fmt.Errorf("cannot move the old ledger aside: %w", err)
		}
		r.result.Quarantined = append(r.result.Quarantined, moved)
	}
	return publish(draft, r.path())
}
