package scan

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"uhoh/filesnap/internal/gitdir"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// readings bounds how often a file that is being written is read again.
const readings = 3

// reader is one goroutine that stores files.
type reader struct {
	*builder
	writer tree.Writer
	buffer []byte
}

func (r *reader) read(it *item) error {
	if r.Progress != nil {
		r.Progress(it.path)
	}
	it.doubtful = slices.ContainsFunc(append(it.logs, it.stat), func(s stat) bool { return !s.settled(r.started) })
	var err error
	if it.stat.mode&fs.ModeSymlink != 0 {
		err = r.readLink(it)
	} else {
		err = r.readFile(it)
	}
	switch {
	case err == nil:
		return nil
	case recovery.Hint(err) != "": // the store's
		return err
	case vanished(err):
		r.moved(it)
		it.entry = nil
	case unreadable(err) != "":
		it.leaveOut(unreadable(err))
	default:
		return cannotRead(r.full(it.path), err)
	}
	return nil
}

// moved notes that it is no longer as the walk saw it.
func (r *reader) moved(it *item) {
	if it.doubtful = true; it.zone != gitdir.Work {
		r.gitMoved.Store(true)
	}
}

func (r *reader) readLink(it *item) error {
	target, err := os.Readlink(r.full(it.path))
	it.entry = &tree.Entry{Name: it.name, Kind: tree.Symlink, Time: it.stat.modified, Size: int64(len(target)), Text: target}
	if errors.Is(err, syscall.EINVAL) {
		return fs.ErrNotExist // it is no link any more
	}
	return err
}

func (r *reader) readFile(it *item) error {
	f, err := open(r.full(it.path))
	if err != nil {
		return err
	}
	defer f.Close()
	for seen, reading := it.stat, 1; ; reading++ {
		if err := r.store(it, f, seen); err != nil {
			return err
		}
		after, err := f.stat()
		if err != nil || after == seen {
			return err
		}
		if r.moved(it); reading == readings || !it.entry.Regular() {
			return nil
		}
		if !after.mode.IsRegular() {
			return fs.ErrNotExist
		}
		seen = after
	}
}

func (r *reader) store(it *item, f file, s stat) error {
	// It reads no more than there was, so a file that keeps growing cannot hold up the scan.
	content := io.NewSectionReader(f, 0, s.size)
	start := r.buffer[:min(s.size, int64(len(r.buffer)))]
	n, err := io.ReadFull(content, start)
	if start = start[:n]; err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	e := &tree.Entry{Name: it.name, Kind: tree.File, Mode: s.mode & tree.ModeBits, Time: s.modified, Size: s.size}
	switch it.entry = e; {
	case isDatabase(start) && it.zone == gitdir.Work:
		e.Kind = tree.Database
	case isStrayLog(it.name, start):
		it.leaveOut(strayLog)
	case r.limit(it, s.size, start) != "":
		return r.clone(it, f, r.limit(it, s.size, start))
	default:
		var like recovery.Ref
		if it.was.Is(tree.File) {
			like = it.was.Ref
		}
		e.Ref, e.Size, err = r.writer.Put(start, content, like)
		return err
	}
	return nil
}

// limit names the settings by which a file is too large to copy, if it is.
func (r *reader) limit(it *item, size int64, start []byte) string {
	if it.zone != gitdir.Work && !strings.Contains(it.path, "/lfs/objects/") {
		return "" // without one pack, a whole repository is lost
	}
	var broken []string
	if binary := isBinary(start); binary && size > r.BinaryBytes {
		broken = append(broken, "storage.max_binary_blob_bytes")
	} else if !binary && size > r.TextBytes {
		broken = append(broken, "storage.max_text_blob_bytes")
	}
	if size > r.CopyBytes {
		broken = append(broken, "storage.max_copy_blob_bytes")
	}
	return strings.Join(broken, " and ")
}

func (r *reader) clone(it *item, f file, limit string) error {
	reason := "larger than " + limit
	if cloner, can := r.trees.Store.(recovery.Cloner); r.Reflink && can {
		it.entry.Kind = tree.Clone
		if err := f.lend(func(f *os.File) (err error) {
			it.entry.Ref, err = cloner.Clone(f)
			return err
		}); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		reason += ", and the file system cannot clone it into the data directory"
	}
	it.leaveOut(reason)
	return nil
}
