package scan

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/zeebo/xxh3"

	"uhoh/recovery"
)

// stat is what the system says of a file. Nobody can set changed back.
type stat struct {
	mode                    fs.FileMode
	size, modified, changed int64
	inode                   uint64
}

func (s stat) appendTo(b []byte) []byte {
	for _, n := range [...]uint64{uint64(s.mode), uint64(s.size), uint64(s.modified), uint64(s.changed), s.inode} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return b
}

// settled reports whether any write after the given time is sure to change s.
// Clocks tick, and a write that is under way has already set its time.
func (s stat) settled(at time.Time) bool {
	margin := 250 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		margin += 2 * time.Second // the file system keeps no fractions
	}
	return s.changed < at.Add(-margin).UnixNano()
}

// A proof says that something which looked a certain way had a certain content.
// It names both, so a cache that is stale or damaged can only cost time.
type proof uint64

func prove(looks uint64, content recovery.Ref) proof { return proof(xxh3.HashSeed(content[:], looks)) }

// cache has for each folder, by the hash of its path, its own proof or 0, and then those of its files in order.
type cache map[uint64][]proof

func loadCache(path string) cache {
	data, _ := os.ReadFile(path) // without it, everything is read again
	next := func() uint64 {
		n := binary.LittleEndian.Uint64(data)
		data = data[8:]
		return n
	}
	c, all := cache{}, make([]proof, 0, len(data)/8)
	for len(data) >= 16 {
		folder, count := next(), next()
		if count > uint64(len(data)/8) {
			break
		}
		for range count {
			all = append(all, proof(next()))
		}
		c[folder] = all[len(all)-int(count) : len(all) : len(all)]
	}
	return c
}

// save does not sync, and does not mind failing.
func (c cache) save(path string) {
	var data []byte
	for folder, proofs := range c {
		data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(data, folder), uint64(len(proofs)))
		for _, p := range proofs {
			data = binary.LittleEndian.AppendUint64(data, uint64(p))
		}
	}
	if path != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, data, 0o600)
	}
}
