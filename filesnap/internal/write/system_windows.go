package write

import (
	"cmp"
	"io"
	"os"
	"time"

	"uhoh/filesnap/internal/tree"
)

type system struct{}

func (*folder) release() {}

func (*folder) takeOwner(string, string) error { return nil }

// setTime leaves a link as it is.
func (dir *folder) setTime(name string, nanos int64) error {
	if info, err := dir.Lstat(name); err != nil || info.Mode()&os.ModeSymlink != 0 {
		return err
	}
	return dir.Chtimes(name, time.Time{}, time.Unix(0, nanos))
}

func (dir *folder) createFile(name, _ string, e *tree.Entry, content io.Reader) error {
	f, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return cmp.Or(err, f.Chmod(e.Mode), f.Close())
}
