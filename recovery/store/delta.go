package store

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// A delta is a list of instructions, each two uvarints: a length, then 0 for
// that many literal bytes that follow, or 1 + the offset in the base to copy from.
//
// zstd can use the base as a dictionary to the same end, but setting up an
// encoder for each of a table's chunks costs more than reading the table.

const deltaBlock = 16

var errBadDelta = errors.New("its delta does not fit its base")

// makeDelta returns the way from base to target, or nil if that would take more than limit bytes.
func makeDelta(base, target []byte, limit int) []byte {
	shift := 64 - bits.Len(uint(len(base)/deltaBlock)) - 1
	blocks := make([]int32, 1<<(64-shift)) // 1 + offset, by hash
	for at := len(base)/deltaBlock*deltaBlock - deltaBlock; at >= 0; at -= deltaBlock {
		blocks[blockHash(base[at:])>>shift] = int32(at + 1)
	}
	var delta []byte
	done, expected := 0, 0 // target[:done] is encoded, and base[expected:] followed the last copy
	for at := 0; at+deltaBlock <= len(target); {
		if len(delta)+at-done > limit {
			return nil
		}
		// An edit that keeps its length continues in step; rows repeat too much to rely on the hash alone.
		from, n := expected+at-done, 0
		if from < len(base) {
			n = commonPrefix(base[from:], target[at:])
		}
		if hit := int(blocks[blockHash(target[at:])>>shift]) - 1; hit >= 0 && hit != from {
			if m := commonPrefix(base[hit:], target[at:]); m > n {
				from, n = hit, m
			}
		}
		if n < deltaBlock {
			at++
			continue
		}
		for at > done && from > 0 && base[from-1] == target[at-1] {
			at, from, n = at-1, from-1, n+1
		}
		delta = appendLiteral(delta, target[done:at])
		delta = binary.AppendUvarint(binary.AppendUvarint(delta, uint64(n)), uint64(from+1))
		at += n
		done, expected = at, from+n
	}
	if delta = appendLiteral(delta, target[done:]); len(delta) > limit {
		return nil
	}
	return delta
}

func blockHash(p []byte) uint64 {
	const odd = 0x9E3779B97F4A7C15
	return (bits.RotateLeft64(binary.LittleEndian.Uint64(p)*odd, 29) ^ binary.LittleEndian.Uint64(p[8:])) * odd
}

func commonPrefix(a, b []byte) int {
	n, most := 0, min(len(a), len(b))
	for n+8 <= most && binary.LittleEndian.Uint64(a[n:]) == binary.LittleEndian.Uint64(b[n:]) {
		n += 8
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

func appendLiteral(delta, literal []byte) []byte {
	if len(literal) == 0 {
		return delta
	}
	return append(append(binary.AppendUvarint(delta, uint64(len(literal))), 0), literal...)
}

func applyDelta(base, delta []byte) ([]byte, error) {
	target := make([]byte, 0, len(base)+len(delta))
	for len(delta) > 0 {
		n, size := binary.Uvarint(delta)
		if size <= 0 {
			return nil, errBadDelta
		}
		from, more := binary.Uvarint(delta[size:])
		if more <= 0 {
			return nil, errBadDelta
		}
		delta = delta[size+more:]
		switch {
		case from == 0 && n <= uint64(len(delta)):
			target, delta = append(target, delta[:n]...), delta[n:]
		case from > 0 && from-1 <= uint64(len(base)) && n <= uint64(len(base))-(from-1):
			target = append(target, base[from-1:][:n]...)
		default:
			return nil, errBadDelta
		}
	}
	return target, nil
}
