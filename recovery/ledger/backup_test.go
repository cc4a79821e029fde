package ledger

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"uhoh/recovery"
)

func backupFiles(l *Ledger) []string {
	return must(filepath.Glob(filepath.Join(l.dir, backupsDir, "*")))
}

func spoil(t *testing.T, path string) {
	data := must(os.ReadFile(path))
	data[len(data)/2] ^= 1
	check(t, os.WriteFile(path, data, 0o600))
}

func TestBackupsRotateOnlyWhenThereIsSomethingNewAndSound(t *testing.T) {
	l := withEvents(t, 0)
	for n := 1; n <= backupsKept+1; n++ {
		check(t, errors.Join(l.Record(1, commit(n)), l.Backup(t.Context())))
	}
	files := backupFiles(l)
	if len(files) != backupsKept || !strings.HasPrefix(filepath.Base(files[0]), "000002-") {
		t.Fatalf("got %v", files)
	}
	if mode := must(os.Stat(files[0])).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", mode)
	}
	if check(t, l.Backup(t.Context())); !slices.Equal(backupFiles(l), files) {
		t.Errorf("with nothing new: %v", backupFiles(l))
	}
	must(l.db.Exec(`DELETE FROM events WHERE id = 4`))
	if err := l.Backup(t.Context()); !strings.Contains(recovery.Hint(err), "--restore-latest") || !slices.Equal(backupFiles(l), files) {
		t.Errorf("with a damaged ledger: %v, leaving %v", err, backupFiles(l))
	}
}

// backedUp returns a closed ledger of five events, with backups of the first two and three.
func backedUp(t *testing.T) *Ledger {
	l := withEvents(t, 1)
	for n := 2; n <= 5; n++ {
		if check(t, l.Record(1, commit(n))); n <= 3 {
			check(t, l.Backup(t.Context()))
		}
	}
	check(t, l.Close())
	return l
}

func TestRestoreOwnsUpToLostEventsAndReusesNoID(t *testing.T) {
	garbage := func(t *testing.T, l *Ledger) {
		check(t, os.WriteFile(l.path(), bytes.Repeat([]byte("garbage"), 999), 0o600))
	}
	for name, c := range map[string]struct {
		damage       func(*testing.T, *Ledger)
		events, next int64
		lost         string
		moved        int
	}{
		"missing": {func(t *testing.T, l *Ledger) { check(t, os.Remove(l.path())) }, 3, 6, "events 4 to 5 are lost", 0},
		"empty":   {func(t *testing.T, l *Ledger) { check(t, os.Truncate(l.path(), 0)) }, 3, 6, "events 4 to 5 are lost", 1},
		"cut":     {func(t *testing.T, l *Ledger) { check(t, os.Truncate(l.path(), 8192)) }, 3, 6, "events 4 to 5 are lost", 1},
		"garbage": {garbage, 3, 6, "events 4 to 5 are lost", 1},
		"and the newest backup": {func(t *testing.T, l *Ledger) {
			garbage(t, l)
			spoil(t, backupFiles(l)[1])
		}, 2, 6, "events 3 to 5 are lost", 1},
		"and the anchor": {func(t *testing.T, l *Ledger) {
			check(t, errors.Join(os.Remove(l.path()), os.Remove(l.anchorPath())))
		}, 3, 2_000_001, "any events from 4 on are lost", 0},
	} {
		t.Run(name, func(t *testing.T) {
			l := backedUp(t)
			c.damage(t, l)
			if _, err := Open(t.Context(), l.dir, testKey); !strings.Contains(recovery.Hint(err), "uhoh doctor --restore-latest") {
				t.Errorf("opening: %v", err)
			}
			old, _ := os.ReadFile(l.path())
			got := must(RestoreLatest(t.Context(), l.dir, testKey))
			if got.Events != c.events || !strings.HasPrefix(got.Lost, c.lost) || len(got.Quarantined) != c.moved || int64(len(got.Skipped)) != 3-c.events {
				t.Fatalf("got %+v", got)
			}
			if c.moved > 0 && !bytes.Equal(must(os.ReadFile(got.Quarantined[0])), old) {
				t.Error("the old file was not kept as it was")
			}
			l = open(t, l.dir)
			for n := range int64(2) {
				if v := must(l.Verify()); v.Events != c.events+n || len(v.Problems) > 0 || !slices.Equal(v.Lost, []string{got.Lost}) {
					t.Errorf("got %+v", v)
				}
				next := commit(9)
				if check(t, errors.Join(l.Record(1, next), l.Backup(t.Context()))); next.Events[0].ID != c.next+n {
					t.Errorf("the next event is %d", next.Events[0].ID)
				}
			}
		})
	}
}

func TestALossCannotBeStretchedOverOtherEvents(t *testing.T) {
	l := backedUp(t)
	check(t, os.Remove(l.path()))
	must(RestoreLatest(t.Context(), l.dir, testKey))
	l = open(t, l.dir)
	must(l.db.Exec(`DELETE FROM events WHERE id = 3; UPDATE losses SET first = 3`))
	if v := must(l.Verify()); !slices.Equal(v.Problems, []string{"events 3 to 5 are cut off the end"}) {
		t.Errorf("got %+v", v)
	}
}

func TestRestoreChangesNothingUnlessItCanHelp(t *testing.T) {
	t.Parallel()
	l := backedUp(t)
	if _, err := RestoreLatest(t.Context(), l.dir, testKey); !errors.Is(err, recovery.ErrRefused) {
		t.Errorf("with a sound ledger: %v", err)
	}
	l = open(t, l.dir)
	must(l.db.Exec(`DELETE FROM events WHERE id = 1`))
	if _, err := RestoreLatest(t.Context(), l.dir, testKey); !strings.Contains(recovery.Hint(err), "uhoh stop") {
		t.Errorf("with the ledger open: %v", err)
	}
	check(t, l.Close())
	for _, path := range backupFiles(l) {
		spoil(t, path)
	}
	if _, err := RestoreLatest(t.Context(), l.dir, testKey); !errors.Is(err, recovery.ErrNotFound) {
		t.Errorf("with no good backup: %v", err)
	}
	if v := must(open(t, l.dir).Verify()); v.Events != 4 {
		t.Errorf("got %+v", v)
	}
}

func TestPurgeReachesTheBackups(t *testing.T) {
	l := withEvents(t, 1)
	other := Source{Name: "other", Status: Active, Settings: []byte(`"private settings"`)}
	labelled := commit(2)
	labelled.Label.Message = "private message"
	check(t, errors.Join(l.Backup(t.Context()), l.Save(&other)))
	check(t, errors.Join(l.Record(other.ID, labelled), l.Backup(t.Context()), l.Purge(other.ID)))
	check(t, filepath.WalkDir(l.dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.HasSuffix(path, "-shm") && bytes.Contains(must(os.ReadFile(path)), []byte("private")) {
			t.Errorf("%s still tells of the source", path)
		}
		return err
	}))
	if len(backupFiles(l)) != 2 {
		t.Errorf("backups: %v", backupFiles(l))
	}

	check(t, errors.Join(l.Close(), os.Remove(l.path())))
	if got := must(RestoreLatest(t.Context(), l.dir, testKey)); got.Lost != "" {
		t.Errorf("got %+v", got)
	}
	l = open(t, l.dir)
	if must(l.Sources())[1].Status != Purged || !must(l.Event(2)).Expired || len(must(l.States(1))) != 1 {
		t.Errorf("got %+v", must(l.Sources()))
	}
}
