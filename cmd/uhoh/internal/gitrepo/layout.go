package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// layOut writes files into the empty folder dir, and never outside it.
func layOut(ctx context.Context, dir string, files []File) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	made := "."
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if parent := path.Dir(f.Path); parent != made {
			if err := root.MkdirAll(parent, 0o700); err != nil {
				return err
			}
			made = parent
		}
		if err := f.createIn(root); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	return nil
}

func (f File) createIn(root *os.Root) error {
	if f.Mode&fs.ModeSymlink != 0 {
		var target strings.Builder
		if err := f.copyTo(&target); err != nil {
			return err
		}
		return root.Symlink(target.String(), f.Path)
	}
	out, err := root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|f.Mode&0o100)
	if err != nil {
		return err
	}
	return errors.Join(f.copyTo(out), out.Close())
}

func (f File) copyTo(w io.Writer) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	size, err := io.Copy(w, content)
	if err == nil && f.Mode.IsRegular() && size != f.Size {
		return fmt.Errorf("read %d bytes of %d", size, f.Size)
	}
	return err
}
