package livefile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"os"

	"uhoh/dbguard/internal/engine"
)

const (
	walHeaderSize   = 32
	frameHeaderSize = 24
	walMagic        = 0x377f0682 // plus 1 when checksums are big-endian
)

// checksum is the running checksum of a WAL.
type checksum struct {
	bigEndian bool
	a, b      uint32
}

func (c *checksum) add(data []byte) {
	a, b := c.a, c.b
	for ; len(data) >= 8; data = data[8:] {
		x, y := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if c.bigEndian {
			x, y = binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
		}
		a += x + b
		b += y + a
	}
	c.a, c.b = a, b
}

func (c *checksum) matches(stored []byte) bool {
	return c.a == binary.BigEndian.Uint32(stored) && c.b == binary.BigEndian.Uint32(stored[4:])
}

type walHeader struct {
	pageSize int64
	salt     string
	sum      checksum
}

func parseWALHeader(text string) (h walHeader, valid bool) {
	if len(text) != walHeaderSize {
		return h, false
	}
	data := []byte(text)
	magic := binary.BigEndian.Uint32(data)
	h = walHeader{int64(binary.BigEndian.Uint32(data[8:])), text[16:24], checksum{bigEndian: magic&1 == 1}}
	h.sum.add(data[:24])
	return h, magic&^1 == walMagic && h.pageSize >= 512 && h.pageSize <= 65536 && h.sum.matches(data[24:])
}

func (g glance) hasWAL() bool {
	_, valid := parseWALHeader(g.wal.header)
	return valid
}

// committedPages returns where the newest committed version of each page lies
// in a log, and the database's size in pages after the last commit.
func committedPages(log io.Reader, h walHeader) (offsets map[uint32]int64, size uint32, err error) {
	offsets, pending := map[uint32]int64{}, map[uint32]int64{}
	frame := make([]byte, frameHeaderSize+h.pageSize)
	for at := int64(walHeaderSize); ; at += int64(len(frame)) {
		if _, err := io.ReadFull(log, frame); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return offsets, size, nil
		} else if err != nil {
			return nil, 0, err
		}
		h.sum.add(frame[:8])
		h.sum.add(frame[frameHeaderSize:])
		page := binary.BigEndian.Uint32(frame)
		if page == 0 || string(frame[8:16]) != h.salt || !h.sum.matches(frame[16:]) {
			return offsets, size, nil
		}
		pending[page] = at + frameHeaderSize
		if sizeAfter := binary.BigEndian.Uint32(frame[4:]); sizeAfter != 0 {
			maps.Copy(offsets, pending)
			size, pending = sizeAfter, map[uint32]int64{}
		}
	}
}

// overlayWAL does to out what a checkpoint would do to the database.
func (f File) overlayWAL(header string, out *os.File) error {
	log, err := f.open(WALSuffix)
	if err != nil {
		return err
	}
	if log == nil {
		return engine.ErrRetry
	}
	defer closeQuietly(log)
	h, _ := parseWALHeader(header)
	frames := io.NewSectionReader(log, walHeaderSize, math.MaxInt64-walHeaderSize)
	offsets, size, err := committedPages(bufio.NewReaderSize(frames, 256<<10), h)
	if err != nil || size == 0 {
		return err
	}
	page := make([]byte, h.pageSize)
	for number, offset := range offsets {
		if _, err := log.ReadAt(page, offset); errors.Is(err, io.EOF) {
			return engine.ErrRetry
		} else if err != nil {
			return err
		}
		if _, err := out.WriteAt(page, int64(number-1)*h.pageSize); err != nil {
			return err
		}
	}
	return out.Truncate(int64(size) * h.pageSize)
}
