package store

import (
	"bytes"
	"math"
	"sort"

	"uhoh/recovery"
)

// view is the index in memory.
type view interface {
	// find reports whether the index had an object. Its entry has no pack if only the index can tell the rest.
	find(ref recovery.Ref) (e entry, found bool)
}

// entries is a view with all that the index says, ordered by name.
type entries []entry

func (all entries) find(ref recovery.Ref) (entry, bool) {
	if i, found := search(all, ref); found {
		return all[i], true
	}
	return entry{}, false
}

// compactView takes 32 bytes for an object, none of which the collector has to follow.
type compactView struct {
	packs   []string
	numbers map[string]uint32
	// places is ordered by name.
	places []place
}

type place struct {
	// name is the first half of the object's, which is as sure to be unique.
	name                 [16]byte
	pack, offset, length uint32
	hasRefs              bool
	// whole says that this is all there is to know: the object is no delta, and the numbers fit.
	whole bool
}

func newCompactView(size int) *compactView {
	return &compactView{numbers: map[string]uint32{}, places: make([]place, 0, size)}
}

// add takes entries in order of name.
func (v *compactView) add(e entry) {
	number, known := v.numbers[e.pack]
	if !known {
		number = uint32(len(v.packs))
		v.packs, v.numbers[e.pack] = append(v.packs, e.pack), number
	}
	whole := e.base.IsZero() && e.depth == 0 && uint64(e.offset|e.length) <= math.MaxUint32
	v.places = append(v.places, place{[16]byte(e.ref[:]), number, uint32(e.offset), uint32(e.length), e.hasRefs, whole})
}

func (v *compactView) find(ref recovery.Ref) (entry, bool) {
	i, found := sort.Find(len(v.places), func(i int) int { return bytes.Compare(ref[:16], v.places[i].name[:]) })
	if !found || !v.places[i].whole {
		return entry{}, found
	}
	p := v.places[i]
	return entry{ref: ref, pack: v.packs[p.pack], offset: int64(p.offset), length: int64(p.length), hasRefs: p.hasRefs}, true
}
