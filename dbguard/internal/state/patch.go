package state

import (
	"bytes"
	"encoding/binary"

	"uhoh/recovery"
)

// patch is a small edit of a stored chunk, kept in the list of chunks. An
// object of its own would take some 130 bytes for its name and its entry in a
// pack, which is many times the edit of a row.
//
// It is a series of three uvarints, for bytes to keep, to drop and to add, each
// followed by the added bytes. The rest of the chunk is kept.
type patch string

const (
	maxPatch = 128
	// patchRows is how many new or changed rows in a row a patch looks past.
	patchRows = 8
)

// makePatch reports false if the way from base to target, both whole rows, takes more than maxPatch.
func makePatch(base, target []byte) (patch, bool) {
	var p []byte
	for keep := 0; ; {
		start := bytes.LastIndexByte(base[:commonPrefix(base, target)], '\n') + 1
		if base, target = base[start:], target[start:]; len(base)+len(target) == 0 {
			return patch(p), true
		}
		drop, add := realign(base, target)
		head, tail := commonPrefix(base[:drop], target[:add]), 0
		for head+tail < min(drop, add) && base[drop-1-tail] == target[add-1-tail] {
			tail++
		}
		added := target[head : add-tail]
		for _, n := range []int{keep + start + head, drop - head - tail, len(added)} {
			p = binary.AppendUvarint(p, uint64(n))
		}
		if len(p)+len(added) > maxPatch {
			return "", false
		}
		p, base, target, keep = append(p, added...), base[drop:], target[add:], tail
	}
}

// realign returns where both go on with the same row, or else their ends.
func realign(base, target []byte) (inBase, inTarget int) {
	for tried := 0; tried <= patchRows && inTarget < len(target); tried++ {
		row := target[inTarget : inTarget+bytes.IndexByte(target[inTarget:], '\n')+1]
		inBase = 0
		for candidate := range bytes.Lines(base) {
			if bytes.Equal(candidate, row) {
				return inBase, inTarget
			}
			inBase += len(candidate)
		}
		inTarget += len(row)
	}
	return len(base), len(target)
}

func commonPrefix(a, b []byte) int {
	const stride = 256
	n, most := 0, min(len(a), len(b))
	for n+stride <= most && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

func (p patch) apply(base []byte) ([]byte, error) {
	if p == "" {
		return base, nil
	}
	target, rest := make([]byte, 0, len(base)+len(p)), []byte(p)
	for fits := true; len(rest) > 0; {
		next := func() uint64 {
			n, size := binary.Uvarint(rest)
			fits, rest = fits && size > 0, rest[max(size, 0):]
			return n
		}
		keep, drop, add := next(), next(), next()
		if !fits || keep > uint64(len(base)) || drop > uint64(len(base))-keep || add > uint64(len(rest)) {
			return nil, recovery.Errorf(recovery.ErrDamaged, "a patch does not fit its chunk")
		}
		target = append(append(target, base[:keep]...), rest[:add]...)
		base, rest = base[keep+drop:], rest[add:]
	}
	return append(target, base...), nil
}
