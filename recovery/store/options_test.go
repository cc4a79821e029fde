package store

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"uhoh/recovery"
	"uhoh/recovery/internal/fsutil"
	"uhoh/testenv"
)

func TestEveryLevelWritesAStandardStream(t *testing.T) {
	for _, level := range []int{0, 1, 3, 7, 22} {
		for _, size := range []int{0, 128<<10 - 1, 300 << 10} {
			s, data := newStore(t), bytes.Repeat([]byte{'x'}, size)
			s.Configure(Options{Level: level})
			ref := put(t, s, data, none)
			wantData(t, s, ref, data)
			if length := entryOf(s, ref).length; size > 0 && (length > int64(size)) != (level == 0) {
				t.Errorf("level %d: %d bytes take %d", level, size, length)
			}
			pack := stock(t, must(os.ReadFile(packFiles(s)[0])), "age", "-d", "-i", filepath.Join(s.dir, identityFile))
			if !bytes.Equal(stock(t, pack, "zstd", "-d")[1:], data) {
				t.Errorf("level %d: zstd does not print the %d bytes", level, size)
			}
		}
	}
}

func TestTheFloorOfFreeSpaceStopsOnlyLargeWrites(t *testing.T) {
	s, large := newStore(t), noise(1, 2*smallWrite)
	s.Configure(Options{Level: 1, FreeBytes: 1})
	session := must(s.Session(t.Context()))
	kept := must(session.Put(recovery.Object{Data: large}, none))
	must(session.Put(recovery.Object{Data: []byte("garbage")}, none))
	check(t, session.Flush())

	s.Configure(Options{Level: 1, FreeBytes: math.MaxInt64})
	_, err := session.Put(recovery.Object{Data: noise(2, smallWrite)}, none)
	if err == nil || !strings.Contains(recovery.Hint(err), "min_free_bytes") || session.Flush() == nil {
		t.Errorf("got %v", err)
	}
	check(t, session.Close())
	small := put(t, s, noise(3, smallWrite/2), none)
	if result := must(collect(t, s, kept, small)); result.Objects != 1 || len(packFiles(s)) != 2 {
		t.Errorf("%+v, leaving %v", result, packFiles(s))
	}
	wantData(t, s, kept, large)
}

func TestCollectionNeedsLessRoomThanItRewrites(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs a file system of its own to fill")
	}
	const size = packTarget / 2
	s := openStore(t, testenv.CloningFolder(t), "")
	s.Configure(Options{})
	var kept []recovery.Ref
	for n := range byte(3) {
		session := must(s.Session(t.Context()))
		kept = append(kept, must(session.Put(recovery.Object{Data: bytes.Repeat([]byte{n}, size)}, none)))
		must(session.Put(recovery.Object{Data: []byte{n}}, none))
		check(t, errors.Join(session.Flush(), session.Close()))
	}
	filler := must(fsutil.FreeBytes(s.dir)) - 5*size/2
	stock(t, nil, "fallocate", "-l", strconv.FormatInt(filler, 10), filepath.Join(s.dir, "filler"))
	if result := must(collect(t, s, kept...)); result.Objects != 3 {
		t.Errorf("got %+v", result)
	}
	if whole, found := inspect(t, s, kept...); !whole || len(found) > 0 {
		t.Errorf("problems %q", found)
	}
}
