package store

import (
	"encoding/binary"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// coders bounds how many objects are compressed or decompressed at once, since each takes megabytes.
func coders() int { return min(runtime.GOMAXPROCS(0), 4) }

// The options are all valid, so no constructor can fail.
var (
	encoders = map[zstd.EncoderLevel]func() *zstd.Encoder{
		zstd.SpeedFastest:           lazyEncoder(zstd.SpeedFastest, coders()),
		zstd.SpeedDefault:           lazyEncoder(zstd.SpeedDefault, coders()),
		zstd.SpeedBetterCompression: lazyEncoder(zstd.SpeedBetterCompression, 2),
		zstd.SpeedBestCompression:   lazyEncoder(zstd.SpeedBestCompression, 1),
	}
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(coders()))
		return d
	})
)

func lazyEncoder(level zstd.EncoderLevel, atOnce int) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderCRC(false),
			zstd.WithEncoderConcurrency(atOnce), zstd.WithWindowSize(1<<20))
		return e
	})
}

// appendFrame appends content as one zstd frame.
func appendFrame(frame, content []byte, level int) []byte {
	if level <= 0 {
		return appendRawFrame(frame, content)
	}
	return encoders[zstd.EncoderLevelFromZstd(level)]().EncodeAll(content, frame)
}

// appendRawFrame writes uncompressed blocks (RFC 8878, 3.1.1), for which the library has no level.
func appendRawFrame(frame, content []byte) []byte {
	const (
		magic        = 0xFD2FB528
		hasSize      = 3 << 6 // in 8 bytes
		window       = 7 << 3 // 128 KiB
		largestBlock = 128 << 10
	)
	frame = append(binary.LittleEndian.AppendUint32(frame, magic), hasSize, window)
	frame = binary.LittleEndian.AppendUint64(frame, uint64(len(content)))
	for {
		size := min(len(content), largestBlock)
		header := size << 3
		if size == len(content) {
			header |= 1 // the last block
		}
		frame = append(append(frame, byte(header), byte(header>>8), byte(header>>16)), content[:size]...)
		if content = content[size:]; len(content) == 0 {
			return frame
		}
	}
}
