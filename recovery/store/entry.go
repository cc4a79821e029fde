package store

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"uhoh/recovery"
)

// entry says where an object is, and how it is stored.
type entry struct {
	ref  recovery.Ref
	pack string
	// base is the object that this one is stored as a delta against, if any,
	// and depth counts the deltas down to a whole object.
	base           recovery.Ref
	depth          int
	offset, length int64
	hasRefs        bool
}

func byName(a, b entry) int { return bytes.Compare(a.ref[:], b.ref[:]) }

func byOffset(a, b entry) int { return cmp.Compare(a.offset, b.offset) }

// search finds ref among entries that are ordered by name.
func search(all []entry, ref recovery.Ref) (int, bool) {
	return sort.Find(len(all), func(i int) int { return bytes.Compare(ref[:], all[i].ref[:]) })
}

// byPack lists the places in all of each pack's entries, in the pack's order.
func byPack(all []entry) map[string][]int {
	packs := map[string][]int{}
	for i, e := range all {
		packs[e.pack] = append(packs[e.pack], i)
	}
	for _, places := range packs {
		slices.SortFunc(places, func(a, b int) int { return byOffset(all[a], all[b]) })
	}
	return packs
}
