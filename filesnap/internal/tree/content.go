package tree

import (
	"bytes"
	"errors"
	"io"

	"github.com/restic/chunker"

	"uhoh/recovery"
)

// A file of up to WholeSize bytes is one object. A larger one is a list of
// chunks that are cut by content, so that an insertion costs one or two of them.
const (
	WholeSize     = 1 << 20
	smallestChunk = 256 << 10
	largestChunk  = 4 << 20
	chunkBits     = 19
	// polynomial is irreducible. Another would cut elsewhere, and share nothing with earlier states.
	polynomial chunker.Pol = 0x3DA3358B4DC173
)

// Writer stores files. It keeps its buffers, so each goroutine needs its own.
type Writer struct {
	Store recovery.Store

	chunker *chunker.Chunker
	chunk   []byte
}

// Put stores a file that starts with start and, unless that is all of it, goes on
// in rest. like is an earlier version, or zero. It returns the name and the size.
func (w *Writer) Put(start []byte, rest io.Reader, like recovery.Ref) (recovery.Ref, int64, error) {
	if len(start) <= WholeSize {
		ref, err := w.Store.Put(recovery.Object{Data: start}, like)
		return ref, int64(len(start)), err
	}
	all := io.MultiReader(bytes.NewReader(start), rest)
	if w.chunker == nil {
		w.chunker, w.chunk = chunker.New(all, polynomial), make([]byte, largestChunk)
	}
	w.chunker.Reset(all, polynomial, chunker.WithBoundaries(smallestChunk, largestChunk), chunker.WithAverageBits(chunkBits))
	var chunks []recovery.Ref
	for size := int64(0); ; {
		chunk, err := w.chunker.Next(w.chunk)
		if errors.Is(err, io.EOF) {
			ref, err := w.Store.Put(recovery.Object{Refs: chunks}, like)
			return ref, size, err
		} else if err != nil {
			return recovery.Ref{}, 0, err
		}
		ref, err := w.Store.Put(recovery.Object{Data: chunk.Data}, recovery.Ref{})
		if err != nil {
			return ref, 0, err
		}
		chunks, size = append(chunks, ref), size+int64(len(chunk.Data))
	}
}

// Open reads a file, a chunk at a time, or the target of a link.
func (r *Reader) Open(e *Entry) (io.ReadCloser, error) {
	switch cloner, clones := r.Store.(recovery.Cloner); {
	case e.Kind == Symlink:
		return &chunks{data: []byte(e.Text)}, nil
	case e.Kind == Clone && clones:
		return cloner.OpenClone(e.Ref)
	case e.Kind != File:
		return nil, errors.New("it has no content that can be read")
	}
	o, err := r.Store.Get(e.Ref)
	return &chunks{r.Store, o.Data, o.Refs}, err
}

// ReadAll returns what Open would read.
func (r *Reader) ReadAll(e *Entry) ([]byte, error) {
	content, err := r.Open(e)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	all := bytes.NewBuffer(make([]byte, 0, e.Size))
	_, err = io.Copy(all, content)
	return all.Bytes(), err
}

type chunks struct {
	store recovery.Store
	data  []byte
	next  []recovery.Ref
}

func (c *chunks) fill() error {
	for len(c.data) == 0 {
		if len(c.next) == 0 {
			return io.EOF
		}
		o, err := c.store.Get(c.next[0])
		if err != nil {
			return err
		}
		c.data, c.next = o.Data, c.next[1:]
	}
	return nil
}

func (c *chunks) Read(p []byte) (int, error) {
	err := c.fill()
	n := copy(p, c.data)
	c.data = c.data[n:]
	return n, err
}

// WriteTo spares io.Copy a buffer.
func (c *chunks) WriteTo(w io.Writer) (total int64, err error) {
	for err == nil {
		if err = c.fill(); errors.Is(err, io.EOF) {
			return total, nil
		} else if err == nil {
			var n int
			n, err = w.Write(c.data)
			total, c.data = total+int64(n), nil
		}
	}
	return total, err
}

func (*chunks) Close() error { return nil }
