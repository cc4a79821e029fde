package binlog

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
)

const (
	headerSize   = 19
	checksumSize = 4
	// largestEvent is the most that max_allowed_packet lets a server send.
	largestEvent = 1 << 30
)

type header struct {
	time uint32
	kind eventType
	size int
	// end is the low half of the offset after the event, or 0 if the event is not from this place in the file.
	end   uint32
	flags uint16
}

// Next returns the next event that says something, or io.EOF at the end of the
// log. Its memory is valid until the next call.
func (s *Stream) Next() (Event, error) {
	for {
		s.From = s.At
		h, body, err := s.nextBody()
		if err != nil {
			return nil, err
		}
		closedFile := s.closedFile
		s.closedFile = h.kind == typeRotate || h.kind == typeStop
		var event Event
		switch h.kind {
		case typeFormat:
			err = s.setFormat(body)
		case typePayload:
			// The whole transaction is one event, so At moves once it has been read.
			s.payload.end, s.At.Offset = s.At.Offset, s.At.Offset-uint64(h.size)
			err = s.payload.begin(&s.packets)
		case typeRotate:
			if err = s.rotate(body); !closedFile && h.end == 0 {
				event = Restart{Crashed: true}
			}
		default:
			event, err = s.decoder.decode(h, body)
		}
		if _, commits := event.(End); commits && s.payload.open {
			s.At.Offset, s.payload.open = s.payload.end, false
		}
		if event != nil || err != nil {
			return event, err
		}
	}
}

func parseHeader(event []byte) header {
	le := binary.LittleEndian
	return header{time: le.Uint32(event), kind: eventType(event[4]), size: int(le.Uint32(event[9:])), end: le.Uint32(event[13:]), flags: le.Uint16(event[17:])}
}

// nextBody returns the body of the next event, and moves At past it.
func (s *Stream) nextBody() (h header, body []byte, err error) {
	var event []byte
	if len(s.kept) > 0 {
		h = parseHeader(s.kept)
		if body, s.kept = s.kept[headerSize:h.size], s.kept[h.size:]; s.checksum {
			body = body[:len(body)-checksumSize] // it was checked when it arrived
		}
	} else if h, event, err = s.readEvent(); err == nil && h.kind != typePayload {
		body, err = s.checked(h, event)
	}
	if err != nil {
		return h, nil, err
	}
	if h.end != 0 && !s.payload.open {
		s.At.Offset += uint64(h.end - uint32(s.At.Offset))
	}
	if s.keeping != nil {
		s.keep(h, event)
	}
	return h, body, nil
}

// readEvent returns an event with its header. It leaves the body of a compressed transaction unread.
func (s *Stream) readEvent() (header, []byte, error) {
	var source io.Reader = &s.packets
	if s.payload.open {
		source = s.payload.decoder
	} else if event := s.packets.buffered(); event != nil {
		return parseHeader(event), event, nil
	} else if err := s.packets.next(); err != nil {
		return header{}, nil, err
	}
	s.buffer = slices.Grow(s.buffer[:0], headerSize)[:headerSize]
	if _, err := io.ReadFull(source, s.buffer); err != nil {
		return header{}, nil, s.readError()
	}
	h := parseHeader(s.buffer)
	if h.kind == typePayload && !s.payload.open {
		return h, nil, nil
	}
	if h.size < headerSize || h.size > largestEvent || h.kind == typePayload {
		return h, nil, ErrMalformed
	}
	s.buffer = slices.Grow(s.buffer, h.size-headerSize)[:h.size]
	if _, err := io.ReadFull(source, s.buffer[headerSize:]); err != nil {
		return h, nil, s.readError()
	}
	return h, s.buffer, nil
}

// checked returns an event's body, if its checksum is right.
func (s *Stream) checked(h header, event []byte) ([]byte, error) {
	end := len(event) - checksumSize
	summed := end >= headerSize && crc32.ChecksumIEEE(event[:end]) == binary.LittleEndian.Uint32(event[end:])
	switch {
	case event == nil:
		return nil, ErrMalformed
	case h.kind == typeFormat, s.payload.open, h.kind == typeRotate && !summed, h.kind != typeRotate && !s.checksum:
		// Whether a rotation that the server makes up has a checksum depends on the server.
		return event[headerSize:], nil
	case !summed:
		return nil, ErrMalformed
	}
	return event[headerSize:end], nil
}

func (s *Stream) readError() error {
	if errors.Is(s.packets.ended, ErrLost) {
		return ErrLost
	}
	return ErrMalformed
}

func (s *Stream) setFormat(body []byte) error {
	const version, crc32Algorithm = 4, 1
	if len(body) <= checksumSize || littleEndian(body[:2]) != version {
		return ErrMalformed
	}
	s.checksum = body[len(body)-checksumSize-1] == crc32Algorithm
	return nil
}

func (s *Stream) rotate(body []byte) error {
	c := cursor{data: body}
	offset := c.uint(8)
	s.At = Place{string(c.data), offset}
	return c.err()
}

// payloadReader reads the events inside one of MySQL's compressed transactions.
type payloadReader struct {
	decoder *zstd.Decoder
	open    bool
	end     uint64
}

func (p *payloadReader) begin(source io.Reader) (err error) {
	const endOfFields, sizeField, algorithmField, zstdAlgorithm = 0, 1, 2, 0
	size := 0
	for field := make([]byte, 2+255); ; {
		if _, err := io.ReadFull(source, field[:1]); err != nil {
			return ErrLost
		}
		if field[0] == endOfFields {
			break
		}
		if _, err = io.ReadFull(source, field[1:2]); err == nil {
			_, err = io.ReadFull(source, field[2:][:field[1]])
		}
		if err != nil {
			return ErrLost
		}
		value := (&cursor{data: field[2:][:field[1]]}).packed()
		if field[0] == algorithmField && value != zstdAlgorithm {
			return ErrMalformed
		} else if field[0] == sizeField {
			size = value
		}
	}
	if p.decoder == nil {
		if p.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
			return err
		}
	}
	p.open = true
	return p.decoder.Reset(io.LimitReader(source, int64(size)))
}

func (p *payloadReader) close() {
	if p.decoder != nil {
		p.decoder.Close()
	}
}

// inflate undoes MariaDB's log_bin_compress.
func inflate(data []byte) ([]byte, error) {
	c := cursor{data: data}
	size := bigEndian(c.take(int(c.uint(1) & 7)))
	r, err := zlib.NewReader(bytes.NewReader(c.data))
	if err != nil || size > largestEvent {
		return nil, ErrMalformed
	}
	inflated, err := io.ReadAll(io.LimitReader(r, int64(size)+1))
	if err != nil || uint64(len(inflated)) != size {
		return nil, ErrMalformed
	}
	return inflated, nil
}
