package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"filippo.io/age"

	"uhoh/recovery"
)

type packReader struct {
	plain io.ReaderAt
	size  int64
	// cut says that the pack goes on, unreadably, beyond size.
	cut bool
}

// rememberedFileKeys is enough for the packs of a long time without gc, in a few megabytes.
const rememberedFileKeys = 1 << 13

// fileKeys is an age identity that remembers what it has unwrapped. The key
// agreement is most of the cost of reading a small pack.
type fileKeys struct {
	identity  age.Identity
	unwrapped recent[string, []byte]
}

// Unwrap implements [age.Identity]. age checks the header against the key that it returns.
func (k *fileKeys) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	if len(stanzas) != 1 {
		return k.identity.Unwrap(stanzas)
	}
	wrapped := string(stanzas[0].Body)
	if key, found := k.unwrapped.get(wrapped); found {
		return key, nil
	}
	key, err := k.identity.Unwrap(stanzas)
	if err == nil {
		k.unwrapped.put(wrapped, key, 1)
	}
	return key, err
}

// fileAt opens its file for each read. That costs little beside decrypting, and
// leaves nothing to close, so goroutines can share and drop readers freely.
type fileAt string

func (path fileAt) ReadAt(p []byte, offset int64) (int, error) {
	f, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(p, offset)
}

func (s *Store) openPack(name string) (*packReader, error) {
	r, err := s.decryptPack(name)
	if err != nil {
		return nil, err
	}
	return r, r.checkHeader(name)
}

func (s *Store) decryptPack(name string) (*packReader, error) {
	path := s.packPath(name)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	r := &packReader{}
	if r.plain, r.size, err = age.DecryptReaderAt(fileAt(path), info.Size(), &s.fileKeys); err != nil {
		return nil, err
	}
	return r, nil
}

// readWholePack decrypts every byte of a pack, and returns its table of contents.
func (s *Store) readWholePack(name string) ([]entry, error) {
	r, err := s.openPack(name)
	for offset := int64(0); err == nil && offset < r.size; offset += 16 * chunkSize {
		_, err = r.read(offset, min(16*chunkSize, r.size-offset))
	}
	if err != nil {
		return nil, err
	}
	return r.contents(name)
}

func (r *packReader) checkHeader(name string) error {
	header, err := r.read(0, int64(headerSize))
	if err != nil {
		return err
	}
	version, ok := bytes.CutPrefix(header[8:], []byte(packMagic))
	if !ok {
		return errors.New("it is not a pack")
	}
	return recovery.CheckVersion("pack "+name, int(binary.LittleEndian.Uint32(version)), packVersion)
}

func (r *packReader) checkRange(offset, length int64) error {
	if offset < 0 || length < 0 || length > r.size-offset {
		return fmt.Errorf("%d bytes at %d lie outside it", length, offset)
	}
	return nil
}

func (r *packReader) read(offset, length int64) ([]byte, error) {
	if err := r.checkRange(offset, length); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	if n, err := r.plain.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	return data, nil
}

// contents reads the pack's own list of its objects.
func (r *packReader) contents(name string) ([]entry, error) {
	tail, err := r.read(r.size-4, 4)
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail)) * entrySize
	table, err := r.read(r.size-4-length, length)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, 0, len(table)/entrySize)
	for ; len(table) > 0; table = table[entrySize:] {
		entries = append(entries, entry{
			pack: name, ref: recovery.Ref(table[:32]), base: recovery.Ref(table[32:64]),
			offset: int64(binary.LittleEndian.Uint64(table[64:])), length: int64(binary.LittleEndian.Uint64(table[72:])),
			depth: int(table[80]), hasRefs: table[81] == 1,
		})
	}
	return entries, nil
}
