package store

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

// salvage copies to the batch every frame of a damaged pack that still decrypts.
// indexed is what the index said of the pack, which may be all that is left of
// its table of contents. A delta is copied even if its base is lost, since that may come back.
func (s *Session) salvage(name string, indexed []entry) error {
	r, err := s.store.decryptPack(name)
	if err != nil {
		r = s.store.openPackStart(name)
	}
	entries, err := r.contents(name)
	if err != nil || r.cut {
		entries = append(indexed, s.store.findFrames(r, indexed)...)
		slices.SortStableFunc(entries, byOffset)
	}
	for _, e := range entries {
		if frame, err := r.read(e.offset, e.length); err == nil && isFrame(frame) {
			if err := s.append(e, frame); err != nil {
				return err
			}
		}
	}
	return nil
}

// openPackStart reads a pack up to its first damage. age reads at an offset
// only in a file whose end is whole.
func (s *Store) openPackStart(name string) *packReader {
	var start bytes.Buffer
	if f, err := os.Open(s.packPath(name)); err == nil {
		defer f.Close()
		if plain, err := age.Decrypt(f, s.key.identity); err == nil {
			if info, err := f.Stat(); err == nil {
				start.Grow(int(info.Size()) + bytes.MinRead)
			}
			_, _ = io.Copy(&start, plain)
		}
	}
	return &packReader{plain: bytes.NewReader(start.Bytes()), size: int64(start.Len()), cut: true}
}

// findFrames walks a pack from its start for objects that are not among known.
// A whole object gives its own name. A delta does not say what its base is, so
// it is lost, or passes for an object that nothing refers to.
func (s *Store) findFrames(r *packReader, known []entry) (found []entry) {
	for offset := int64(headerSize); ; {
		length, ok := frameLength(r, offset)
		if !ok {
			return found
		}
		e := entry{offset: offset, length: length}
		offset += length
		frame, err := r.read(e.offset, e.length)
		if err != nil {
			continue
		}
		plain, err := decoder().DecodeAll(frame, nil)
		refs, size := binary.Uvarint(plain)
		if err != nil || size <= 0 || refs > uint64((len(plain)-size)/len(e.ref)) {
			continue
		}
		e.ref, e.hasRefs = s.name(plain), refs > 0
		i, listed := slices.BinarySearchFunc(known, e, byOffset)
		if listed {
			e.pack = known[i].pack
		}
		if !listed || known[i].base.IsZero() && known[i] != e {
			found = append(found, e)
		}
	}
}

func isFrame(p []byte) bool {
	length, ok := frameLength(&packReader{plain: bytes.NewReader(p), size: int64(len(p))}, 0)
	return ok && length == int64(len(p))
}

// frameLength measures the zstd frame at offset by its block headers (RFC 8878, 3.1.1.2).
func frameLength(r *packReader, offset int64) (length int64, ok bool) {
	const blockHeaderSize, repeatedByte = 3, 1
	var header zstd.Header
	start, err := r.read(offset, min(zstd.HeaderMaxSize, r.size-offset))
	if err != nil || header.Decode(start) != nil || header.Skippable {
		return 0, false
	}
	for length = int64(header.HeaderSize); ; {
		p, err := r.read(offset+length, blockHeaderSize)
		if err != nil {
			return 0, false
		}
		block := int64(p[0]) | int64(p[1])<<8 | int64(p[2])<<16
		last, kind, size := block&1 == 1, block>>1&3, block>>3
		if kind == repeatedByte {
			size = 1
		}
		if length += blockHeaderSize + size; last {
			return length, true
		}
	}
}
