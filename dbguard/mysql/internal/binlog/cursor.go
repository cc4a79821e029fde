package binlog

// cursor takes fields off the front of data. Past the end it gives nothing and
// sets short, so that a decoder checks once.
type cursor struct {
	data  []byte
	short bool
}

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.data, c.short = nil, true
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) uint(size int) uint64 { return littleEndian(c.take(size)) }

// sized takes bytes that follow their length, which itself has size bytes.
func (c *cursor) sized(size int) []byte { return c.take(int(c.uint(size))) }

// packed takes a length-encoded integer.
func (c *cursor) packed() int {
	switch first := c.uint(1); first {
	case 252:
		return int(c.uint(2))
	case 253:
		return int(c.uint(3))
	case 254:
		return int(c.uint(8))
	default:
		return int(first)
	}
}

func (c *cursor) err() error {
	if c.short {
		return ErrMalformed
	}
	return nil
}

func littleEndian(data []byte) (n uint64) {
	for i, b := range data {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func bigEndian(data []byte) (n uint64) {
	for _, b := range data {
		n = n<<8 | uint64(b)
	}
	return n
}

func hasBit(bitmap []byte, i int) bool { return i/8 < len(bitmap) && bitmap[i/8]&(1<<(i%8)) != 0 }
