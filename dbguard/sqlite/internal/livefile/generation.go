package livefile

import (
	"encoding/binary"
	"fmt"
	"os"
	"time"

	"github.com/zeebo/xxh3"
)

// mostMarks bounds the frames of a commit, other than its last, that are checked again.
const mostMarks = 8

// generation is what has been read of a WAL since SQLite last started it from the top.
type generation struct {
	header string
	// end stands after the last commit.
	end   cursor
	pages map[uint32]bool
	// marks are the first frames of the last commit and its last, whose page is finalPage.
	marks     []mark
	finalPage uint64
	// firstUnsound is the first frame that only the index vouched for.
	firstUnsound mark
	// stuck says that such frames may follow the last commit.
	stuck bool
}

// mark is a frame's header, which covers its page by the checksum, and where it was read.
type mark struct {
	offset int64
	header [frameHeaderSize]byte
}

func (m mark) stands(log *os.File) bool {
	now, err := readAt(log, m.offset, frameHeaderSize)
	return err == nil && now == string(m.header[:])
}

// commit notes that the pages at the end of queue were committed by the frame last, which at follows.
func (g *generation) commit(at cursor, last frame, marks []mark, queue *Batch) Commit {
	g.end, g.marks, g.finalPage = at, append(g.marks[:0], marks...), xxh3.Hash(last.page())
	for _, number := range queue.Numbers[queue.committed():] {
		g.pages[number] = true
	}
	return Commit{
		Position: at.position(), ID: fmt.Sprintf("%x-%d", at.salt[6:], at.frames), Seen: time.Now(),
		From: queue.committed(), To: len(queue.Numbers), Size: last.sizeAfter(),
	}
}

// stands reports whether the last commit is still in the log. If its writer died
// before it could tell the other connections, they write over it.
// They do the same from the first unsound frame on, once the index has had to be made again.
func (g *generation) stands(log *os.File, committed index) bool {
	if g.end.unsound {
		if frames := committed(g.end.salt); frames >= 0 && frames < g.end.vouched || !g.firstUnsound.stands(log) {
			return false
		}
	}
	for _, m := range g.marks {
		if !m.stands(log) {
			return false
		}
	}
	return true
}

// precedes proves that no commit lies between g's end and the generation with
// the given header. g must have been read to its end after that header was.
func (g *generation) precedes(header string, log *os.File, database File) bool {
	next, valid := parseWALHeader(header)
	counter := func(h walHeader) uint32 { return binary.BigEndian.Uint32([]byte(h.salt)) }
	if !valid || counter(next) != counter(g.end.walHeader)+1 || len(g.marks) == 0 {
		return false
	}
	// journal_size_limit cuts the log off, within a frame.
	info, err := log.Stat()
	if err != nil || (info.Size()-walHeaderSize)%g.end.frameSize() != 0 && !g.endsBefore(info.Size(), log) {
		return false
	}
	// New frames are written from the top, so while our last one stands they have hidden nothing after it.
	if !g.marks[len(g.marks)-1].stands(log) || !g.storedIn(database) {
		return false
	}
	now, err := headerOf(log)
	return err == nil && now == header
}

// storedIn reports whether a checkpoint has taken the last commit for real too, going by its final page.
func (g *generation) storedIn(database File) bool {
	if len(g.marks) == 0 {
		return false
	}
	file, _ := database.open("")
	if file == nil {
		return false
	}
	defer closeQuietly(file)
	final := frame(g.marks[len(g.marks)-1].header[:])
	page, err := readAt(file, int64(final.number()-1)*g.end.pageSize, g.end.pageSize)
	return err == nil && xxh3.HashString(page) == g.finalPage
}

// endsBefore reports whether a whole frame of an older generation follows g in a log of the given size.
func (g *generation) endsBefore(size int64, log *os.File) bool {
	if g.end.offset()+g.end.frameSize() > size {
		return false
	}
	salt, err := readAt(log, g.end.offset()+8, int64(len(g.end.salt)))
	return err == nil && len(salt) == len(g.end.salt) && salt != g.end.salt
}
