package app

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"uhoh/dbguard"
	"uhoh/recovery"
)

const (
	exportHeader = "-- Written by uhoh"
)

// Export says where a plan is written as SQL.
type Export struct {
	Path string
	// Plain leaves it unencrypted.
	Plain bool
}

func (a *App) export(e Export, encrypt bool, target recovery.Target, plan recovery.Plan) error {
	if err := mayReplace(e.Path); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(e.Path), "."+filepath.Base(e.Path)+".*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", e.Path, errors.Unwrap(err))
	}
	defer os.Remove(f.Name())
	defer f.Close()
	var w io.WriteCloser = f
	if encrypt {
		if w, err = a.key.Encrypt(f); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(w, "%s: the %s.\n-- It fits the database as it was at %s, and does not check for work done since.\n",
		exportHeader, target, time.Now().Format(time.RFC3339))
	if err == nil {
		err = dbguard.Export(w, plan)
	}
	if err == nil && encrypt {
		err = w.Close()
	}
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), e.Path)
}

// mayReplace allows a path that is free, or holds nothing but an earlier export.
func mayReplace(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	if info.Mode().IsRegular() {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		start := make([]byte, 32)
		if n, _ := f.Read(start); bytes.HasPrefix(start[:n], []byte(exportHeader)) {
			return nil
		}
	}
	return recovery.WithHint(fmt.Errorf("%s already exists", path), "export to another file, or remove that one")
}
