package spill

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func inTemp(t *testing.T) (string, Dir) {
	path := t.TempDir()
	return path, func() (string, error) { return path, nil }
}

func TestSorter(t *testing.T) {
	path, dir := inTemp(t)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 255}), 0, 10)
		s := NewSorter(dir)
		defer s.Close()
		s.limit = rapid.SampledFrom([]int{1, 200, runBytes}).Draw(t, "limit") // 1 makes more runs than are merged at once
		var want, got [][2][]byte
		for range rapid.IntRange(0, 2*maxRuns).Draw(t, "records") {
			record := [2][]byte{text.Draw(t, "key"), text.Draw(t, "value")}
			if want = append(want, record); s.Add(record[0], record[1]) != nil {
				t.Fatal("cannot add")
			}
		}
		order := func(a, b [2][]byte) int { return slices.CompareFunc(a[:], b[:], bytes.Compare) }
		slices.SortFunc(want, order)
		c := s.Sorted()
		for ; c.Valid; c.Next() {
			got = append(got, [2][]byte{slices.Clone(c.Key), slices.Clone(c.Value)})
		}
		if c.Err() != nil || slices.CompareFunc(got, want, order) != 0 {
			t.Fatalf("got %v, want %v (%v)", got, want, c.Err())
		}
	})
	if left, _ := os.ReadDir(path); len(left) > 0 {
		t.Errorf("%d files are left", len(left))
	}
}

func TestListGivesBackValuesThatResembleEachOther(t *testing.T) {
	_, dir := inTemp(t)
	rapid.Check(t, func(t *rapid.T) {
		l := NewList(dir)
		defer l.Close()
		var want [][]byte
		var value []byte
		for i := range rapid.IntRange(0, 60).Draw(t, "records") {
			from := rapid.IntRange(0, len(value)).Draw(t, "from")
			to := from + rapid.IntRange(0, len(value)-from).Draw(t, "cut")
			size := rapid.SampledFrom([]int{0, 1, 40, readBuffer - 9, listBuffer}).Draw(t, "size")
			value = slices.Concat(value[:from], bytes.Repeat([]byte{byte(i)}, size), value[to:])
			if want = append(want, value); l.Add([]byte{byte(i)}, value) != nil {
				t.Fatal("cannot add")
			}
		}
		read := 0
		err := l.Each(func(key, value []byte) error {
			if key[0] != byte(read) || !bytes.Equal(value, want[read]) {
				t.Fatalf("record %d has changed", read)
			}
			read++
			return nil
		})
		if err != nil || read != len(want) {
			t.Fatalf("%d of %d records came back: %v", read, len(want), err)
		}
	})
}

func TestListIsEncryptedAndNoticesACutFile(t *testing.T) {
	path, dir := inTemp(t)
	l := NewList(dir)
	defer l.Close()
	secret := []byte("a value that must not reach the disk")
	for range 20000 {
		if err := l.Add(nil, secret); err != nil {
			t.Fatal(err)
		}
	}
	intact := func() (n int64, err error) {
		c := l.Cursor()
		for c.Next() && bytes.Equal(c.Value, secret) {
			n++
		}
		return n, c.Err()
	}
	if n, err := intact(); n != 20000 || err != nil {
		t.Errorf("read %d records: %v", n, err)
	}
	files, _ := filepath.Glob(filepath.Join(path, "*"))
	if onDisk, _ := os.ReadFile(files[0]); len(onDisk) < listBuffer || bytes.Contains(onDisk, secret) {
		t.Errorf("%d bytes on disk, in plain text or too few", len(onDisk))
	}
	if err := os.Truncate(files[0], int64(100*(len(secret)+2))); err != nil {
		t.Fatal(err)
	}
	if n, err := intact(); err == nil {
		t.Errorf("a cut file ended quietly after %d records", n)
	}
}

func TestShelfEncryptsEachValueApart(t *testing.T) {
	path, dir := inTemp(t)
	secret := []byte("a value that must not reach the disk")
	var s Shelf
	first, err := s.Put(dir, slices.Clone(secret))
	second, bad := s.Put(dir, slices.Clone(secret))
	files, _ := filepath.Glob(filepath.Join(path, "*"))
	if onDisk, _ := os.ReadFile(files[0]); err != nil || bad != nil || bytes.Contains(onDisk, secret) || bytes.HasSuffix(onDisk, onDisk[:len(secret)]) {
		t.Errorf("the file has %q: %v, %v", onDisk, err, bad)
	}
	for _, slot := range []Slot{second, first} {
		if got := make([]byte, slot.Size); s.Get(slot, got) != nil || !bytes.Equal(got, secret) {
			t.Errorf("got %q", got)
		}
	}
	if err := os.Truncate(files[0], s.Size()-1); err != nil || s.Get(second, make([]byte, second.Size)) == nil {
		t.Errorf("a cut value was read: %v", err)
	}
	s.Close()
	if left, _ := os.ReadDir(path); len(left) > 0 {
		t.Error("the file is left")
	}
}

func TestFilter(t *testing.T) {
	f := NewFilter(1000)
	key := func(i int) []byte { return []byte{byte(i), byte(i >> 8)} }
	for i := range 1000 {
		f.Add(key(i))
	}
	strangers := 0
	for i := range 11000 {
		if held := f.MayHold(key(i)); i < 1000 && !held {
			t.Fatalf("key %d was lost", i)
		} else if i >= 1000 && held {
			strangers++
		}
	}
	if strangers > 100 {
		t.Errorf("%d of 10000 other keys got through", strangers)
	}
}

func TestListIsReadFromAnyMark(t *testing.T) {
	_, dir := inTemp(t)
	l := NewList(dir)
	defer l.Close()
	value := func(i int) []byte { return append(bytes.Repeat([]byte{'v'}, 9000+i), byte(i)) }
	var marks []Mark
	for i := range 200 {
		if i%3 == 0 {
			marks = append(marks, l.Mark())
		}
		if err := l.Add(nil, value(i)); err != nil {
			t.Fatal(err)
		}
	}
	for _, m := range append(marks, l.Mark()) {
		c, i := l.From(m), int(m.Before)
		for ; c.Next() && bytes.Equal(c.Value, value(i)); i++ {
		}
		if i != 200 || c.Err() != nil {
			t.Fatalf("from record %d on, it ends at %d: %v", m.Before, i, c.Err())
		}
	}
}
