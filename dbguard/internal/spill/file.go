package spill

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// file is an encrypted working file. It is written in the background, so that this overlaps the making of the records.
type file struct {
	*os.File
	size   int64
	block  cipher.Block
	stream cipher.Stream
	// written has the outcome of the write under way, if there is one, and spare its buffer.
	written chan error
	spare   []byte
	err     error
}

func createFile(dir Dir) (*file, error) {
	path, err := dir()
	if err != nil {
		return nil, err
	}
	f, key := &file{}, make([]byte, 32)
	_, _ = rand.Read(key)
	if f.block, err = aes.NewCipher(key); err != nil {
		return nil, err
	}
	if f.File, err = os.CreateTemp(path, "spill"); err != nil {
		return nil, err
	}
	f.stream = f.streamAt(0)
	return f, nil
}

// streamAt returns the key stream from an offset on. It can count from zero because each file has a key of its own.
func (f *file) streamAt(offset int64) cipher.Stream {
	stream := cipher.NewCTR(f.block, binary.BigEndian.AppendUint64(make([]byte, aes.BlockSize-8), uint64(offset/aes.BlockSize)))
	passed := make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(passed, passed)
	return stream
}

// append takes over data, and returns an empty buffer. Its error is that of an earlier write.
func (f *file) append(data []byte) (buffer []byte, err error) {
	if err := f.settle(); err != nil {
		return nil, err
	}
	written := make(chan error, 1)
	go func() {
		f.stream.XORKeyStream(data, data)
		_, err := f.Write(data)
		written <- err
	}()
	buffer, f.spare, f.written, f.size = f.spare[:0], data, written, f.size+int64(len(data))
	if len(data) > 2*listBuffer { // a huge record is not to be in memory beside the next
		f.spare = nil
		return buffer, f.settle()
	}
	return buffer, nil
}

// settle waits for the write under way. After one has failed, the file is of no use.
func (f *file) settle() error {
	if f.written != nil {
		if err := <-f.written; err != nil {
			f.err = fmt.Errorf("cannot write a working file: %w", err)
		}
		f.written = nil
	}
	return f.err
}

func (f *file) reader(from int64) io.Reader {
	return cipher.StreamReader{S: f.streamAt(from), R: &wholeReader{io.NewSectionReader(f, from, f.size-from), f.size - from}}
}

// wholeReader fails if its source ends early, so that what follows a cut file is not taken for its rest.
type wholeReader struct {
	source io.Reader
	left   int64
}

func (r *wholeReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.left -= int64(n); errors.Is(err, io.EOF) && r.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (f *file) remove() {
	_ = f.settle()
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// readAhead reads the next block of its source while the last is in use. It needs no closing.
type readAhead struct {
	source io.Reader
	next   chan block
	block
	rest []byte
}

type block struct {
	data []byte
	err  error
}

func newReadAhead(source io.Reader) *readAhead {
	r := &readAhead{source: source, next: make(chan block, 1), block: block{data: make([]byte, listBuffer)}}
	go r.fetch(make([]byte, listBuffer))
	return r
}

func (r *readAhead) fetch(buffer []byte) {
	n, err := r.source.Read(buffer[:cap(buffer)])
	r.next <- block{buffer[:n], err}
}

func (r *readAhead) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		used := r.data
		if r.block = <-r.next; r.err == nil {
			go r.fetch(used)
		}
		r.rest = r.data
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
