package livefile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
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

// headerOf is empty for a nil log.
func headerOf(log *os.File) (string, error) {
	if log == nil {
		return "", nil
	}
	return readAt(log, 0, walHeaderSize)
}

// neverRestarted reports whether the writer of a valid header had not started the log again before.
func neverRestarted(header string) bool { return header[12:16] == "\x00\x00\x00\x00" }

func validHeader(text string) bool {
	_, valid := parseWALHeader(text)
	return valid
}

func (g glance) hasWAL() bool { return validHeader(g.wal.header) }

// cursor stands in one generation of a WAL, after a number of its frames.
type cursor struct {
	walHeader
	frames int64
	// vouched is how many frames count whatever their checksum, because the index has them. unsound says that one needed that.
	vouched int64
	unsound bool
}

func (c cursor) frameSize() int64 { return frameHeaderSize + c.pageSize }

func (c cursor) offset() int64 { return walHeaderSize + c.frames*c.frameSize() }

// position names the database's content at a commit. The checksum covers every frame up to it.
func (c cursor) position() engine.Position {
	return engine.Position(fmt.Sprintf("wal:%x:%d:%08x%08x", c.salt, c.frames, c.sum.a, c.sum.b))
}

// rest is the part of log that follows the cursor.
func (c cursor) rest(log io.ReaderAt) io.Reader {
	return io.NewSectionReader(log, c.offset(), math.MaxInt64-c.offset())
}

// frame is a page as a WAL holds it.
type frame []byte

func (f frame) number() uint32 { return binary.BigEndian.Uint32(f) }
func (f frame) salt() string   { return string(f[8:16]) }
func (f frame) page() []byte   { return f[frameHeaderSize:] }

// blank reports whether the frame's salt and checksum have yet to be written.
func (f frame) blank() bool { return [16]byte(f[8:]) == [16]byte{} }

func (c cursor) mayOwn(f frame) bool { return f.number() != 0 && (f.salt() == c.salt || f.blank()) }

// sizeAfter is the database's size in pages if the frame commits, and else 0.
func (f frame) sizeAfter() uint32 { return binary.BigEndian.Uint32(f[4:]) }

// next reads a frame and steps over it, unless the generation's valid frames have ended.
func (c *cursor) next(log io.Reader, into frame) (valid bool, err error) {
	if _, err := io.ReadFull(log, into); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		clear(into[:frameHeaderSize])
		return false, nil
	} else if err != nil {
		return false, err
	}
	if !c.mayOwn(into) {
		return false, nil
	}
	sum := c.sum
	sum.add(into[:8])
	sum.add(into.page())
	if into.salt() != c.salt || !sum.matches(into[16:]) {
		if c.frames >= c.vouched {
			return false, nil
		}
		c.unsound = true
		sum.a, sum.b = binary.BigEndian.Uint32(into[16:]), binary.BigEndian.Uint32(into[20:])
	}
	c.sum, c.frames = sum, c.frames+1
	return true, nil
}

// committedPages returns where the newest committed version of each page lies
// in a log, the database's size in pages after the last commit, and that commit's end.
func committedPages(log io.ReaderAt, h walHeader, committed index) (offsets map[uint32]int64, size uint32, end cursor, err error) {
	offsets, pending := map[uint32]int64{}, map[uint32]int64{}
	end = cursor{walHeader: h}
	frames, f := bufio.NewReaderSize(end.rest(log), 256<<10), make(frame, end.frameSize())
	for at := end; ; {
		if valid, err := at.next(frames, f); !valid {
			if err != nil || !at.vouch(f, &end, committed) {
				return offsets, size, end, err
			}
			at, pending = end, map[uint32]int64{}
			frames.Reset(at.rest(log))
			continue
		}
		pending[f.number()] = at.offset() - h.pageSize
		if f.sizeAfter() != 0 {
			maps.Copy(offsets, pending)
			size, pending, end = f.sizeAfter(), map[uint32]int64{}, at
		}
	}
}

// overlayWAL does to out what a checkpoint would do to the database.
func (f File) overlayWAL(header string, out *os.File) (engine.Position, error) {
	log, err := f.open(WALSuffix)
	if err != nil {
		return "", err
	}
	if log == nil {
		return "", engine.ErrRetry
	}
	defer closeQuietly(log)
	h, _ := parseWALHeader(header)
	offsets, size, end, err := committedPages(log, h, f.index)
	if err != nil || size == 0 {
		return end.position(), err
	}
	page := make([]byte, h.pageSize)
	for number, offset := range offsets {
		if _, err := log.ReadAt(page, offset); errors.Is(err, io.EOF) {
			return "", engine.ErrRetry
		} else if err != nil {
			return "", err
		}
		if _, err := out.WriteAt(page, int64(number-1)*h.pageSize); err != nil {
			return "", err
		}
	}
	return end.position(), out.Truncate(int64(size) * h.pageSize)
}
