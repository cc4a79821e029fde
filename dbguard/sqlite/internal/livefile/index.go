package livefile

import (
	"encoding/binary"
	"os"
)

// index says how many frames of the log with the given salt are committed, or -1 if it cannot tell.
//
// After a ROLLBACK TO that undoes pages which had been spilled twice, some versions of SQLite commit frames
// without salt or checksum. Connections go by the -shm file and see those, and all commits after them.
type index func(salt string) (frames int64)

// indexIn reads a -shm file, which may be nil.
func indexIn(shm *os.File, salt string) int64 {
	const headerSize, readyOffset, framesOffset, saltOffset = 48, 12, 16, 32
	if shm == nil {
		return -1
	}
	twice, err := readAt(shm, 0, 2*headerSize)
	if err != nil || len(twice) < 2*headerSize || twice[:headerSize] != twice[headerSize:] || twice[readyOffset] == 0 || twice[saltOffset:][:len(salt)] != salt {
		return -1
	}
	return int64(binary.NativeEndian.Uint32([]byte(twice[framesOffset:])))
}

// index needs the gate.
func (f File) index(salt string) int64 {
	shm, _ := f.open(SHMSuffix)
	defer closeQuietly(shm)
	return indexIn(shm, salt)
}

// vouch is for a cursor that stopped at the frame f. It reports whether the frames
// since end, the last commit, should be read again, since the index has more of them.
func (c cursor) vouch(f frame, end *cursor, committed index) bool {
	if !c.mayOwn(f) {
		return false
	}
	frames := committed(c.salt)
	if frames <= max(c.frames, end.vouched) {
		return false
	}
	end.vouched = frames
	return true
}
