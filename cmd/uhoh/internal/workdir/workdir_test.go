package workdir

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func used(t *testing.T, d *Dir) string {
	t.Helper()
	t.Cleanup(d.Close)
	path, err := d.Path()
	if err == nil {
		err = os.WriteFile(filepath.Join(path, "rows"), nil, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestFolderIsPrivateAndGoesAtExit(t *testing.T) {
	registry := t.TempDir()
	d := Open(registry)
	path := used(t, d)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o700 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", info.Mode())
	}
	d.Close()
	if notes, _ := os.ReadDir(registry); exists(path) || len(notes) > 0 {
		t.Errorf("the folder exists: %t; notes left: %v", exists(path), notes)
	}
}

func TestNextStartRemovesOnlyTheFoldersOfTheDead(t *testing.T) {
	registry, bystander := t.TempDir(), t.TempDir()
	dead := Open(registry)
	deadPath, livePath := used(t, dead), used(t, Open(registry))
	_ = dead.lock.Close() // as the system does for a killed process
	if err := os.WriteFile(filepath.Join(registry, "garbled.path"), []byte(bystander), 0o600); err != nil {
		t.Fatal(err)
	}
	if Open(registry); exists(deadPath) || !exists(livePath) || !exists(bystander) {
		t.Errorf("still there: dead %t, live %t, bystander %t", exists(deadPath), exists(livePath), exists(bystander))
	}
}

func TestFolderThatTheSystemClearedIsReplaced(t *testing.T) {
	d := Open(t.TempDir())
	if err := os.RemoveAll(used(t, d)); err != nil || !exists(used(t, d)) {
		t.Errorf("no new folder; error %v", err)
	}
}
