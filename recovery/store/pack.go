package store

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// A pack is an age file whose plain text is a valid zstd stream: a header, one
// frame for each object, and a table of contents. The header and the table are
// skippable frames, so `age -d | zstd -d` prints just the objects.
const (
	packVersion    = 1
	packMagic      = "uhohpack"
	skippableMagic = 0x184D2A50
	headerSize     = 8 + len(packMagic) + 4
	entrySize      = 32 + 32 + 8 + 8 + 1 + 1

	packSuffix    = ".age"
	partialSuffix = ".partial"
	// packTarget is the size at which a pack is closed.
	packTarget = 32 << 20
)

type packWriter struct {
	name     string
	file     *os.File
	buffered *bufio.Writer
	plain    io.WriteCloser
	size     int64
	entries  []entry
}

func (s *Store) packPath(name string) string { return filepath.Join(s.dir, packsDir, name+packSuffix) }

func (s *Store) newPack() (*packWriter, error) {
	var random [16]byte
	_, _ = rand.Read(random[:])
	w := &packWriter{name: hex.EncodeToString(random[:])}
	var err error
	if w.file, err = os.OpenFile(s.packPath(w.name)+partialSuffix, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err != nil {
		return nil, err
	}
	w.buffered = bufio.NewWriterSize(w.file, 256<<10)
	if w.plain, err = s.key.Encrypt(w.buffered); err == nil {
		err = w.write(skippable(binary.LittleEndian.AppendUint32([]byte(packMagic), packVersion)))
	}
	if err != nil {
		w.discard()
		return nil, err
	}
	return w, nil
}

func skippable(content []byte) []byte {
	frame := binary.LittleEndian.AppendUint32(nil, skippableMagic)
	frame = binary.LittleEndian.AppendUint32(frame, uint32(len(content)))
	return append(frame, content...)
}

func (w *packWriter) write(p []byte) error {
	n, err := w.plain.Write(p)
	w.size += int64(n)
	return err
}

func (w *packWriter) add(e entry, frame []byte) error {
	e.pack, e.offset, e.length = w.name, w.size, int64(len(frame))
	w.entries = append(w.entries, e)
	return w.write(frame)
}

// finish writes the table of contents and closes the file, without syncing it.
func (w *packWriter) finish() error {
	table := make([]byte, 0, len(w.entries)*entrySize+4)
	for _, e := range w.entries {
		table = append(append(table, e.ref[:]...), e.base[:]...)
		table = binary.LittleEndian.AppendUint64(table, uint64(e.offset))
		table = binary.LittleEndian.AppendUint64(table, uint64(e.length))
		table = append(table, byte(e.depth), 0)
		if e.hasRefs {
			table[len(table)-1] = 1
		}
	}
	table = binary.LittleEndian.AppendUint32(table, uint32(len(w.entries)))
	err := errors.Join(w.write(skippable(table)), w.plain.Close(), w.buffered.Flush(), w.file.Close())
	w.plain, w.buffered = nil, nil
	return firstError(err)
}

// firstError keeps one line of a joined error: a full disk fails every step alike.
func firstError(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()[0]
	}
	return err
}

// publish syncs a finished pack and gives it its name.
func (w *packWriter) publish(path string) error {
	f, err := os.OpenFile(w.file.Name(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := firstError(errors.Join(f.Sync(), f.Close())); err != nil {
		return err
	}
	return os.Rename(w.file.Name(), path)
}

func (w *packWriter) discard() {
	_ = w.file.Close()
	_ = os.Remove(w.file.Name())
}
