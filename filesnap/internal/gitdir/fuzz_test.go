package gitdir

import (
	"bytes"
	"strings"
	"testing"

	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// memory names each object by its place.
type memory struct {
	recovery.Store
	objects []recovery.Object
}

func (m *memory) Get(ref recovery.Ref) (recovery.Object, error) { return m.objects[ref[0]-1], nil }

func (m *memory) file(name, content string) tree.Entry {
	m.objects = append(m.objects, recovery.Object{Data: []byte(content)})
	return tree.Entry{Name: name, Kind: tree.File, Size: int64(len(content)), Ref: recovery.Ref{byte(len(m.objects))}}
}

func FuzzRefs(f *testing.F) {
	f.Add("ref: refs/heads/main\n", "# pack-refs with: peeled\nabc refs/heads/main\n^def\nabc refs/remotes/origin/main\n")
	f.Fuzz(func(t *testing.T, head, packed string) {
		m := &memory{}
		dir := tree.Entry{Kind: tree.Folder}.WithListing([]tree.Entry{m.file(Head, head), m.file("packed-refs", packed)})
		refs, err := ReadRefs(&tree.Reader{Store: m}, dir)
		if err != nil {
			t.Fatal(err)
		}
		for name, held := range refs {
			if name != Head && (!own(name) || !strings.Contains(packed, held+" "+name)) || strings.Contains(name+held, "\n") {
				t.Errorf("%q holds %q", name, held)
			}
		}
	})
}

func FuzzStashLog(f *testing.F) {
	f.Add("2222222222\n", "0000000000 1111111111 n <e> 1 +0000\tWIP\n1111111111 2222222222 n <e> 2 +0000\tWIP\n")
	f.Fuzz(func(t *testing.T, newest, log string) {
		m := &memory{}
		folder := func(name string, inside ...tree.Entry) tree.Entry {
			return *tree.Entry{Name: name, Kind: tree.Folder}.WithListing(inside)
		}
		dir := folder("", folder("logs", folder("refs", m.file("stash", log))), folder("refs", m.file("stash", newest)))
		refs, err := ReadRefs(&tree.Reader{Store: m}, &dir)
		if err != nil {
			t.Fatal(err)
		}
		for name, id := range refs {
			if id != "" && (!IsStash(name) || !strings.Contains(newest+log, id) || strings.Contains(id, "\n")) {
				t.Errorf("%q holds %q", name, id)
			}
		}
	})
}

// FuzzChecksums has a damaged object or pack fail, whatever the damage.
func FuzzChecksums(f *testing.F) {
	f.Add([]byte("x\x01K\xca\xc9OR0`\x00\x00\t\xb0\x01\xf0!"))
	f.Fuzz(func(t *testing.T, content []byte) {
		loose, _ := hashesTo(bytes.NewReader(content), strings.Repeat("0", 40))
		packed, _ := endsInChecksum(bytes.NewReader(content), int64(len(content)))
		if loose || packed {
			t.Errorf("sound as an object: %v, as a pack: %v", loose, packed)
		}
	})
}
