package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"uhoh/recovery"
)

func TestStockToolsOpenEveryPack(t *testing.T) {
	for _, origin := range []string{"key file", "variable"} {
		t.Run(origin, func(t *testing.T) {
			dir, master := t.TempDir(), ""
			keyFile := filepath.Join(dir, identityFile)
			if origin == "variable" {
				master, keyFile = string(stock(t, nil, "age-keygen")), filepath.Join(t.TempDir(), "mine.txt")
				check(t, os.WriteFile(keyFile, []byte(master), 0o600))
			}
			s := openStore(t, dir, master)
			first := append(noise(1, 200<<10), "first marker"...)
			put(t, s, append(first, "second marker"...), put(t, s, first, none))
			var objects []byte
			for _, path := range packFiles(s) {
				pack := must(os.ReadFile(path))
				if bytes.Contains(pack, []byte("marker")) {
					t.Error("a pack holds plain text")
				}
				objects = append(objects, stock(t, stock(t, pack, "age", "-d", "-i", keyFile), "zstd", "-d")...)
			}
			if !bytes.Contains(objects, first) || !bytes.Contains(objects, []byte("second marker")) {
				t.Error("age and zstd do not print what was stored")
			}
		})
	}
}

func plainPack(s *Store, path string) []byte {
	return must(io.ReadAll(must(age.Decrypt(bytes.NewReader(must(os.ReadFile(path))), s.key.identity))))
}

func TestNewerPackIsRefusedAndNotTakenForDamage(t *testing.T) {
	s, o := newStore(t), recovery.Object{Data: []byte("from the future")}
	ref := put(t, s, o.Data, none)
	path := packFiles(s)[0]
	plain := plainPack(s, path)
	plain[headerSize-4]++
	var newer bytes.Buffer
	w := must(s.key.Encrypt(&newer))
	must(w.Write(plain))
	check(t, errors.Join(w.Close(), os.WriteFile(path, newer.Bytes(), 0o600)))

	session := must(s.Session(t.Context()))
	defer session.Close()
	session.Distrust()
	_, reading := session.Get(ref)
	_, renewing := session.Put(o, none)
	for _, err := range []error{reading, renewing} {
		if !errors.Is(err, recovery.ErrNewer) || errors.Is(err, recovery.ErrDamaged) ||
			!strings.Contains(err.Error(), "format version 2") || !strings.Contains(recovery.Hint(err), "upgrade") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzPackContents(f *testing.F) {
	s := newStore(f)
	put(f, s, []byte("object"), none)
	f.Add(plainPack(s, packFiles(s)[0]))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	f.Add([]byte{1})
	f.Fuzz(func(t *testing.T, plain []byte) {
		r := &packReader{plain: bytes.NewReader(plain), size: int64(len(plain))}
		entries, _ := r.contents("fuzzed")
		if len(entries)*entrySize > len(plain) {
			t.Fatalf("%d entries in %d bytes", len(entries), len(plain))
		}
		for _, e := range entries {
			if frame, err := r.read(e.offset, e.length); err == nil && !bytes.Equal(frame, plain[e.offset:][:e.length]) {
				t.Fatalf("wrong bytes for %+v", e)
			}
		}
	})
}
