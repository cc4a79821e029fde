package textmerge

import (
	"slices"
	"sort"
)

// passesAllowed is how many times over a diff may read its texts before it gives up.
const passesAllowed = 16

// span is the lines from start up to, but without, end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// hunk replaces a span of the base with lines.
type hunk struct {
	span
	lines []line
	// reach covers every place where the hunk would have the same effect: of
	// three equal lines, any may be the one that was deleted.
	reach span
}

func (h hunk) equal(other hunk) bool {
	return h.span == other.span && h.reach == other.reach && slices.Equal(h.lines, other.lines)
}

// differ is a patience diff. It pairs only lines that occur once on each side,
// and their equal neighbours. A shortest diff would also pair a stray brace or
// blank line of unrelated text, and so merge an edit into the wrong place.
type differ struct {
	tallies    []tally // by line; all zero between uses
	base, side []line
	hunks      []hunk
	budget     int
}

type tally struct{ inBase, inSide, sideAt int32 }

// pair is one line's position in the base and in the side.
type pair struct{ base, side int }

func newDiffer(distinctLines int) *differ { return &differ{tallies: make([]tally, distinctLines)} }

// diff returns the hunks that turn base into side, in order, or false if that costs too much.
func (d *differ) diff(base, side []line) ([]hunk, bool) {
	d.base, d.side, d.hunks = base, side, nil
	d.budget = passesAllowed*(len(base)+len(side)) + 1<<16
	d.compare(span{0, len(base)}, span{0, len(side)})
	if d.budget < 0 {
		return nil, false
	}
	d.findReaches()
	return d.hunks, true
}

func (d *differ) compare(base, side span) {
	if d.budget -= base.len() + side.len(); d.budget < 0 {
		return
	}
	for base.len() > 0 && side.len() > 0 && d.base[base.start] == d.side[side.start] {
		base.start, side.start = base.start+1, side.start+1
	}
	for base.len() > 0 && side.len() > 0 && d.base[base.end-1] == d.side[side.end-1] {
		base.end, side.end = base.end-1, side.end-1
	}
	if base.len() == 0 && side.len() == 0 {
		return
	}
	anchors := longestInOrder(d.uniquePairs(base, side))
	if len(anchors) == 0 {
		d.hunks = append(d.hunks, hunk{span: base, lines: d.side[side.start:side.end], reach: base})
		return
	}
	for _, anchor := range anchors {
		d.compare(span{base.start, anchor.base}, span{side.start, anchor.side})
		base.start, side.start = anchor.base+1, anchor.side+1
	}
	d.compare(base, side)
}

// uniquePairs lists the lines that occur once in each span, in the base's order.
func (d *differ) uniquePairs(base, side span) []pair {
	baseLines, sideLines := d.base[base.start:base.end], d.side[side.start:side.end]
	for _, l := range baseLines {
		d.tallies[l].inBase++
	}
	for i, l := range sideLines {
		d.tallies[l].inSide++
		d.tallies[l].sideAt = int32(side.start + i)
	}
	var pairs []pair
	for i, l := range baseLines {
		if t := d.tallies[l]; t.inBase == 1 && t.inSide == 1 {
			pairs = append(pairs, pair{base.start + i, int(t.sideAt)})
		}
		d.tallies[l] = tally{}
	}
	for _, l := range sideLines {
		d.tallies[l] = tally{}
	}
	return pairs
}

// longestInOrder keeps the most pairs that are in order in the side too.
func longestInOrder(pairs []pair) []pair {
	if len(pairs) == 0 {
		return nil
	}
	var tails []int // the last pair of the best run of each length
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length := sort.Search(len(tails), func(n int) bool { return pairs[tails[n]].side > p.side })
		if length > 0 {
			previous[i] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, i)
		}
		tails[length] = i
	}
	run := make([]pair, len(tails))
	for n, i := len(run)-1, tails[len(tails)-1]; n >= 0; n, i = n-1, previous[i] {
		run[n] = pairs[i]
	}
	return run
}

// findReaches slides each pure insertion or deletion as far as its neighbours allow.
func (d *differ) findReaches() {
	for i := range d.hunks {
		h := &d.hunks[i]
		block := h.lines
		if len(block) == 0 {
			block = d.base[h.start:h.end]
		} else if h.len() > 0 {
			continue
		}
		free := span{0, len(d.base)}
		if i > 0 {
			free.start = d.hunks[i-1].end
		}
		if i+1 < len(d.hunks) {
			free.end = d.hunks[i+1].start
		}
		for n := 0; h.reach.start > free.start && d.base[h.reach.start-1] == block[len(block)-1-n%len(block)]; n++ {
			h.reach.start--
		}
		for n := 0; h.reach.end < free.end && d.base[h.reach.end] == block[n%len(block)]; n++ {
			h.reach.end++
		}
		// The topmost place stands for all, so that both sides spell one change alike.
		if len(h.lines) > 0 {
			h.lines = slices.Concat(d.base[h.reach.start:h.start], h.lines)[:len(h.lines)]
		}
		h.span = span{h.reach.start, h.reach.start + h.len()}
	}
}
