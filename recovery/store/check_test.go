package store

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"uhoh/recovery"
)

func TestDamageIsFoundNeverMisreadAndRenewed(t *testing.T) {
	for name, damage := range map[string]func(pack, another []byte) []byte{
		"flipped in the header": func(pack, _ []byte) []byte { return flipped(pack, 40) },
		"flipped in the middle": func(pack, _ []byte) []byte { return flipped(pack, len(pack)/2) },
		"flipped at the end":    func(pack, _ []byte) []byte { return flipped(pack, len(pack)-1) },
		"cut":                   func(pack, _ []byte) []byte { return pack[:len(pack)/2] },
		"emptied":               func(_, _ []byte) []byte { return []byte{} },
		"replaced by another":   func(_, another []byte) []byte { return another },
		"missing":               func(_, _ []byte) []byte { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			s, data := newStore(t), noise(1, 300<<10)
			base := put(t, s, data, none)
			delta := put(t, s, flipped(data, 7), base)
			parent, other := put(t, s, nil, none, delta), put(t, s, noise(2, len(data)), none)
			pack := entryOf(s, base).pack
			damagedPack := damage(must(os.ReadFile(s.packPath(pack))), must(os.ReadFile(s.packPath(entryOf(s, other).pack))))
			if check(t, os.Remove(s.packPath(pack))); damagedPack != nil {
				check(t, os.WriteFile(s.packPath(pack), damagedPack, 0o600))
			}

			session := must(s.Session(t.Context()))
			checked := must(session.Check(t.Context()))
			if !strings.Contains(strings.Join(checked.Problems, "\n"), pack) || checked.Whole(parent) || !checked.Whole(other) {
				t.Errorf("problems %q; whole: parent %t, other %t", checked.Problems, checked.Whole(parent), checked.Whole(other))
			}
			for _, ref := range []recovery.Ref{base, delta} {
				if o, err := session.Get(ref); !errors.Is(err, recovery.ErrDamaged) || o.Data != nil {
					t.Errorf("got %d bytes and error %v", len(o.Data), err)
				}
			}
			session.Distrust()
			must(session.Put(recovery.Object{Data: data}, delta))
			check(t, errors.Join(session.Flush(), session.Close()))
			wantData(t, s, delta, flipped(data, 7))
			if found := problems(t, s); len(found) > 0 {
				t.Errorf("after renewal: %q", found)
			}
		})
	}
}

func TestCollectionClearsAwayTheDamagedCopyOfARenewedObject(t *testing.T) {
	s := newStore(t)
	session := must(s.Session(t.Context()))
	var refs []recovery.Ref
	for seed := range byte(3) {
		refs = append(refs, must(session.Put(recovery.Object{Data: noise(seed, 300<<10)}, none)))
	}
	check(t, session.Flush())
	path := packFiles(s)[0]
	check(t, os.WriteFile(path, flipped(must(os.ReadFile(path)), 450<<10), 0o600))
	session.Distrust()
	must(session.Put(recovery.Object{Data: noise(1, 300<<10)}, none))
	check(t, errors.Join(session.Flush(), session.Close()))

	must(collect(t, s, refs...))
	if found := problems(t, s); len(found) > 0 {
		t.Errorf("still damaged: %q", found)
	}
	for seed, ref := range refs {
		wantData(t, s, ref, noise(byte(seed), 300<<10))
	}
}

func TestDamageDoesNotSpreadToNewObjects(t *testing.T) {
	s, data := newStore(t), bytes.Repeat([]byte("row "), 1000)
	base := put(t, s, data, none)
	check(t, os.Remove(packFiles(s)[0]))
	wantData(t, s, put(t, s, flipped(data, 9), base), flipped(data, 9))
}
