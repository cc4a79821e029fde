package store

import "errors"

const (
	// chunkSize is the unit in which age decrypts.
	chunkSize = 64 << 10

	rememberedPacks      = 32
	rememberedChunkBytes = 3 << 20
)

// packCache reads frames. A chunk holds many small objects, which tend to be
// read together, so it keeps the chunks that it has decrypted.
type packCache struct {
	store   *Store
	readers recent[string, *packReader]
	chunks  recent[chunkID, []byte]
}

type chunkID struct {
	pack  string
	start int64
}

// frame returns an object as it is stored. The caller must not change the bytes.
func (c *packCache) frame(e entry) ([]byte, error) {
	frame, err := c.read(e.pack, e.offset, e.length)
	return frame, damaged(e.pack, err)
}

func (c *packCache) read(pack string, offset, length int64) ([]byte, error) {
	if offset < 0 || length <= 0 || length > 4*chunkSize {
		r, err := c.reader(pack)
		if err != nil {
			return nil, err
		}
		return r.read(offset, length)
	}
	var frame []byte
	for rest := length; rest > 0; {
		within := offset % chunkSize
		chunk, err := c.chunk(chunkID{pack, offset - within})
		if err != nil {
			return nil, err
		}
		size := min(rest, int64(len(chunk))-within)
		switch {
		case size <= 0:
			return nil, errors.New("an object lies outside it")
		case size == length:
			return chunk[within:][:size:size], nil
		case frame == nil:
			frame = make([]byte, 0, length)
		}
		frame, offset, rest = append(frame, chunk[within:][:size]...), offset+size, rest-size
	}
	return frame, nil
}

func (c *packCache) chunk(id chunkID) ([]byte, error) {
	if chunk, found := c.chunks.get(id); found {
		return chunk, nil
	}
	r, err := c.reader(id.pack)
	if err != nil {
		return nil, err
	}
	chunk, err := r.read(id.start, min(chunkSize, r.size-id.start))
	if err == nil {
		c.chunks.put(id, chunk, len(chunk))
	}
	return chunk, err
}

func (c *packCache) reader(pack string) (*packReader, error) {
	if r, found := c.readers.get(pack); found {
		return r, nil
	}
	r, err := c.store.openPack(pack)
	if err == nil {
		c.readers.put(pack, r, 1)
	}
	return r, err
}

func (c *packCache) forget() {
	c.readers.clear()
	c.chunks.clear()
}
