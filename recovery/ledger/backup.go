package ledger

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"lukechampine.com/blake3"

	"uhoh/recovery/internal/datadir"
	"uhoh/recovery/internal/fsutil"
)

const (
	backupsDir   = "backups"
	backupsKept  = 3
	backupLayout = "20060102T150405Z"
)

// backup is a copy of the database. Its name holds all these fields.
type backup struct {
	// number gives the order, since clocks can be set back.
	number int
	time   time.Time
	// seal is a keyed hash of the file, which covers what the chain does not.
	seal string
}

func (l *Ledger) backupPath(b backup) string {
	return filepath.Join(l.dir, backupsDir, fmt.Sprintf("%06d-%s-%s.db", b.number, b.time.UTC().Format(backupLayout), b.seal))
}

// backups lists them, newest first.
func (l *Ledger) backups() ([]backup, error) {
	files, err := os.ReadDir(filepath.Join(l.dir, backupsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var backups []backup
	for _, f := range files {
		fields := strings.Split(strings.TrimSuffix(f.Name(), ".db"), "-")
		if len(fields) != 3 {
			continue
		}
		b := backup{seal: fields[2]}
		b.number, _ = strconv.Atoi(fields[0])
		b.time, _ = time.Parse(backupLayout, fields[1])
		if filepath.Base(l.backupPath(b)) == f.Name() {
			backups = append(backups, b)
		}
	}
	slices.SortFunc(backups, func(a, b backup) int { return b.number - a.number })
	return backups, nil
}

func (l *Ledger) sealOf(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := blake3.New(16, l.sum("backup"))
	_, err = io.Copy(h, f)
	return fmt.Sprintf("%x", h.Sum(nil)), err
}

func (l *Ledger) checkSeal(b backup) error {
	seal, err := l.sealOf(l.backupPath(b))
	if err == nil && seal != b.seal {
		err = fmt.Errorf("the backup %s is damaged", l.backupPath(b))
	}
	return err
}

// Backup adds a copy of the database to backups/, unless the newest one is the
// same, and then drops the oldest. With a damaged ledger it fails and changes nothing.
func (l *Ledger) Backup(ctx context.Context) error {
	if err := l.backUp(ctx); err != nil {
		return fmt.Errorf("no backup of the ledger was made: %w", datadir.Explain(err))
	}
	return nil
}

func (l *Ledger) backUp(ctx context.Context) error {
	drafts, err := l.openDrafts(ctx)
	if err != nil {
		return err
	}
	defer drafts.close()
	if err := l.CheckFile(); err != nil {
		return err
	}
	// A lost anchor is no reason to stop making backups: the events are as good as they will get.
	anchored, _ := l.readAnchor()
	path, err := drafts.empty()
	if err != nil {
		return err
	}
	if _, err := l.db.ExecContext(ctx, `VACUUM INTO ?`, path); err != nil {
		return err
	}
	b := backup{number: 1, time: time.Now()}
	if b.seal, err = l.sealOf(path); err != nil {
		return err
	}
	earlier, err := l.backups()
	if err != nil {
		return err
	}
	if len(earlier) > 0 {
		if earlier[0].seal == b.seal && l.checkSeal(earlier[0]) == nil {
			return nil
		}
		b.number = earlier[0].number + 1
	}
	if err := l.withDraft(path, func(draft *Ledger) error { return draft.checkAll(anchored.link) }); err != nil {
		return err
	}
	if err := publish(path, l.backupPath(b)); err != nil {
		return err
	}
	for _, old := range earlier[min(len(earlier), backupsKept-1):] {
		err = errors.Join(err, os.Remove(l.backupPath(old)))
	}
	return err
}

// CheckBackups returns a line for each backup that is not as it was written.
func (l *Ledger) CheckBackups(ctx context.Context) (problems []string, err error) {
	err = l.eachDamagedBackup(ctx, func(_ backup, damage error) error {
		problems = append(problems, damage.Error())
		return nil
	})
	return problems, err
}

// QuarantineBackups moves the damaged backups aside, and returns where they are now.
func (l *Ledger) QuarantineBackups(ctx context.Context) (moved []string, err error) {
	err = l.eachDamagedBackup(ctx, func(b backup, _ error) error {
		path, err := datadir.Quarantine(l.dir, l.backupPath(b))
		if err == nil {
			moved = append(moved, path)
		}
		return err
	})
	return moved, err
}

func (l *Ledger) eachDamagedBackup(ctx context.Context, visit func(b backup, damage error) error) error {
	unlock, err := l.lockBackups(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	backups, err := l.backups()
	if err != nil {
		return err
	}
	for _, b := range backups {
		if damage := l.checkSeal(b); damage != nil {
			if err := visit(b, damage); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Ledger) lockBackups(ctx context.Context) (unlock func(), err error) {
	return fsutil.Lock(ctx, filepath.Join(l.dir, locksDir, "backups"), false)
}
