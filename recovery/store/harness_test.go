package store

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func openStore(tb testing.TB, dir, master string) *Store {
	key := must(OpenKey(tb.Context(), dir, master))
	l := must(ledger.Open(tb.Context(), dir, key.Derive("ledger")))
	tb.Cleanup(func() { _ = l.Close() })
	return must(Open(dir, key, l.DB()))
}

func newStore(tb testing.TB) *Store { return openStore(tb, tb.TempDir(), "") }

// put stores one object in a pack of its own.
func put(tb testing.TB, s *Store, data []byte, like recovery.Ref, refs ...recovery.Ref) recovery.Ref {
	tb.Helper()
	session := must(s.Session(tb.Context()))
	defer session.Close()
	ref := must(session.Put(recovery.Object{Refs: refs, Data: data}, like))
	check(tb, session.Flush())
	return ref
}

func get(tb testing.TB, s *Store, ref recovery.Ref) (recovery.Object, error) {
	session := must(s.Session(tb.Context()))
	defer session.Close()
	return session.Get(ref)
}

func wantData(tb testing.TB, s *Store, ref recovery.Ref, want []byte) {
	tb.Helper()
	if o, err := get(tb, s, ref); err != nil || !bytes.Equal(o.Data, want) {
		tb.Fatalf("got %d bytes and error %v, want the %d bytes that were put", len(o.Data), err, len(want))
	}
}

func problems(tb testing.TB, s *Store) []string {
	session := must(s.Session(tb.Context()))
	defer session.Close()
	return must(session.Check(tb.Context())).Problems
}

func collect(tb testing.TB, s *Store, roots ...recovery.Ref) (Collected, error) {
	return collectWith(tb, s, Sweeping{}, func() []recovery.Ref { return roots })
}

func collectWith(tb testing.TB, s *Store, how Sweeping, roots func() []recovery.Ref) (Collected, error) {
	c, err := s.Collection(tb.Context())
	if err != nil {
		return Collected{}, err
	}
	defer c.Close()
	if err := c.Keep(tb.Context(), roots()...); err != nil {
		return Collected{}, err
	}
	return c.Sweep(tb.Context(), how)
}

func entryOf(s *Store, ref recovery.Ref) entry { return must(newSession(s, nil).index.locate(ref)) }

func packFiles(s *Store) []string { return must(filepath.Glob(filepath.Join(s.dir, packsDir, "*"))) }

// noise does not compress.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func flipped(data []byte, at int) []byte {
	data = slices.Clone(data)
	data[at] ^= 1
	return data
}

// stock runs a program that shares no code with uhoh.
func stock(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("UHOH_TEST_REQUIRE") == "" {
		t.Skip(err)
	}
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	check(t, err)
	return output
}

var none recovery.Ref

// inspect reports whether all of refs can be read in full, and what is wrong with the store.
func inspect(tb testing.TB, s *Store, refs ...recovery.Ref) (whole bool, problems []string) {
	session := must(s.Session(tb.Context()))
	defer session.Close()
	checked := must(session.Check(tb.Context()))
	whole = true
	for _, ref := range refs {
		whole = checked.Whole(ref) && whole
	}
	return whole, checked.Problems
}
