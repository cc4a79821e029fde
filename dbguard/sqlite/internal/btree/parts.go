package btree

import (
	"context"

	"github.com/zeebo/xxh3"

	"uhoh/dbguard/internal/engine"
)

// A part weighs about typicalWeight. A row weighs 1, and 1 more for each bytesPerWeight that it spills.
const (
	leastWeight    = 512
	typicalWeight  = 2048
	bytesPerWeight = 2048
	deepestTree    = 40
)

// span is a run of rows on one page.
type span struct {
	page     uint32
	from, to int
}

// scan cuts one table into parts. Whether a leaf starts a part depends on that
// leaf and little else, so a change moves no boundary far from it.
type scan struct {
	*File
	sink    engine.Sink
	decoder decoder
	path    [deepestTree]page
	visits  uint32

	number uint64
	spans  []span
	weight int
	hash   *xxh3.Hasher

	reread page
	buffer []byte
}

// Scan hands the table at root to sink. Only the parts that sink wants are decoded.
func (f *File) Scan(ctx context.Context, root uint32, format Format, sink engine.Sink) error {
	s := &scan{File: f, sink: sink, decoder: decoder{Format: format}, hash: xxh3.NewSeed(format.fingerprint())}
	if err := s.walk(ctx, root, 0); err != nil {
		return err
	}
	return s.finishPart()
}

func (s *scan) walk(ctx context.Context, number uint32, depth int) error {
	if s.visits++; s.visits > s.pages || depth == deepestTree {
		return ErrCorrupt
	}
	p := &s.path[depth]
	if err := s.load(number, p); err != nil {
		return err
	}
	if p.hasRowid != s.path[0].hasRowid || depth > 0 && p.cells == 0 {
		return ErrCorrupt
	}
	if p.leaf {
		return s.addLeaf(p)
	}
	for i := 0; i <= p.cells; i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.walk(ctx, p.child(i), depth+1); err != nil {
			return err
		}
		// A WITHOUT ROWID table has rows on its interior pages too.
		if !p.hasRowid && i < p.cells {
			if err := s.add(p, i, i+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scan) addLeaf(p *page) error {
	if p.cells == 0 {
		return nil
	}
	first, err := s.entry(p, 0)
	if err != nil {
		return err
	}
	number, lot := s.number+1, uint64(p.number)
	if p.hasRowid {
		number = uint64(first.rowid) ^ 1<<63 // keeps negative rowids in order
		lot = number
	}
	weight := uint64(p.cells * (1 + first.spilled/bytesPerWeight))
	if s.weight >= leastWeight && scatter(lot)%typicalWeight < weight {
		if number <= s.number {
			return ErrCorrupt
		}
		if err := s.finishPart(); err != nil {
			return err
		}
		s.number = number
	}
	return s.add(p, 0, p.cells)
}

// scatter maps neighbouring numbers far apart.
func scatter(n uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	n *= odd
	return (n ^ n>>32) * odd >> 32
}

func (s *scan) add(p *page, from, to int) error {
	digest := func(data []byte) { _, _ = s.hash.Write(data) }
	if p.leaf {
		digest(p.data)
	}
	for i := from; i < to; i++ {
		e, err := s.entry(p, i)
		if err != nil {
			return err
		}
		if !p.leaf {
			digest(e.local)
		}
		if err := s.eachOverflow(e, digest); err != nil {
			return err
		}
		s.weight += 1 + e.spilled/bytesPerWeight
	}
	s.spans = append(s.spans, span{p.number, from, to})
	return nil
}

func (s *scan) finishPart() error {
	wanted, err := s.sink.Part(s.number, s.hash.Sum128().Bytes())
	for i := 0; wanted && err == nil && i < len(s.spans); i++ {
		err = s.send(s.spans[i])
	}
	s.spans, s.weight = s.spans[:0], 0
	s.hash.Reset()
	return err
}

func (s *scan) send(rows span) error {
	if err := s.load(rows.page, &s.reread); err != nil {
		return err
	}
	for i := rows.from; i < rows.to; i++ {
		e, err := s.entry(&s.reread, i)
		if err != nil {
			return err
		}
		record, err := s.record(e, &s.buffer)
		if err != nil {
			return err
		}
		row, err := s.decoder.decode(e.rowid, record)
		if err != nil {
			return err
		}
		if err := s.sink.Row(row); err != nil {
			return err
		}
	}
	return nil
}
