package store

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lukechampine.com/blake3"

	"uhoh/recovery"
	"uhoh/recovery/internal/fsutil"
)

// A clone is a file in clones/, named after the object that stands for it. That
// object's data is a tag, the content's BLAKE3 hash and its size. The tag comes
// from the key, so no stored file passes for such an object.
const clonesDir = "clones"

var _ recovery.Cloner = (*Session)(nil)

func (s *Store) clonePath(ref recovery.Ref) string {
	return filepath.Join(s.dir, clonesDir, ref.String())
}

func (s *Store) isClone(o recovery.Object) bool { return bytes.HasPrefix(o.Data, s.cloneTag) }

func (s *Store) describeClone(content io.Reader) (recovery.Object, error) {
	hasher := blake3.New(32, nil)
	// Without the wrapper, a file would copy itself in pieces too small for the hash's fast path.
	size, err := io.CopyBuffer(hasher, struct{ io.Reader }{content}, make([]byte, 1<<20))
	return recovery.Object{Data: binary.LittleEndian.AppendUint64(hasher.Sum(bytes.Clone(s.cloneTag)), uint64(size))}, err
}

// Clone implements [recovery.Cloner].
func (s *Session) Clone(f *os.File) (recovery.Ref, error) {
	folder := filepath.Join(s.store.dir, clonesDir)
	partial := filepath.Join(folder, rand.Text()+partialSuffix)
	if err := s.cloner.Clone(f, partial); err != nil {
		return recovery.Ref{}, fmt.Errorf("cannot clone %s: %w", f.Name(), err)
	}
	defer os.Remove(partial)
	clone, err := os.Open(partial)
	if err != nil {
		return recovery.Ref{}, err
	}
	defer clone.Close()
	// The clone is hashed, and not f, which may be changing.
	o, err := s.store.describeClone(clone)
	if err := firstError(errors.Join(err, os.Chtimes(partial, time.Time{}, time.Now()), clone.Sync())); err != nil {
		return recovery.Ref{}, err
	}
	ref, err := s.Put(o, recovery.Ref{})
	if err != nil {
		return ref, err
	}
	// An earlier clone of the same content gives way, which mends it if it was damaged.
	if err := os.Rename(partial, s.store.clonePath(ref)); err != nil {
		return ref, err
	}
	return ref, firstError(errors.Join(fsutil.SyncDir(folder), fsutil.SyncDir(s.store.dir)))
}

// OpenClone implements [recovery.Cloner].
func (s *Session) OpenClone(ref recovery.Ref) (*os.File, error) {
	o, err := s.Get(ref)
	if err != nil {
		return nil, err
	}
	if !s.store.isClone(o) {
		return nil, fmt.Errorf("stored object %.12s stands for no clone", ref)
	}
	return s.store.openClone(ref)
}

// openClone needs no pack, since a clone's content gives its name.
func (s *Store) openClone(ref recovery.Ref) (*os.File, error) {
	f, err := os.Open(s.clonePath(ref))
	if err != nil {
		return nil, damagedClone(ref, err)
	}
	o, err := s.describeClone(f)
	if err == nil && s.name(appendRefs(nil, nil), o.Data) != ref {
		err = errors.New("it does not match its name")
	}
	if err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = f.Close()
		return nil, damagedClone(ref, err)
	}
	return f, nil
}

func (s *Store) checkClone(ref recovery.Ref) error {
	f, err := s.openClone(ref)
	if err != nil {
		return err
	}
	return f.Close()
}

func damagedClone(ref recovery.Ref, err error) error {
	return recovery.WithHint(recovery.Errorf(recovery.ErrDamaged, "clone %.12s cannot be read: %w", ref, err), doctorHint)
}

func (s *Store) cloneSizes() (map[recovery.Ref]int64, error) {
	files, err := os.ReadDir(filepath.Join(s.dir, clonesDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sizes := map[recovery.Ref]int64{}
	for _, f := range files {
		var ref recovery.Ref
		if info, err := f.Info(); err == nil && ref.UnmarshalText([]byte(f.Name())) == nil {
			sizes[ref] = info.Size()
		}
	}
	return sizes, nil
}
