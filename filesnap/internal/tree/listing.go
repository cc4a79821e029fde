package tree

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"strings"

	"uhoh/recovery"
)

var errBadListing = errors.New("a stored folder listing cannot be understood")

func (k Kind) hasRef() bool { return k != Symlink && k != Unkept }

// encode writes entries in the format that docs/storage.md describes.
func encode(listing []Entry) recovery.Object {
	var o recovery.Object
	text := func(s string) { o.Data = append(binary.AppendVarint(o.Data, int64(len(s))), s...) }
	numbers := func(all ...int64) {
		for _, n := range all {
			o.Data = binary.AppendVarint(o.Data, n)
		}
	}
	for _, e := range listing {
		text(e.Name)
		numbers(int64(e.Kind), int64(e.Mode), e.Time, e.Size)
		if text(e.Text); e.Kind == Folder {
			numbers(e.Inside.Files, e.Inside.Databases, e.Inside.Gaps)
		}
		if e.Kind.hasRef() {
			o.Refs = append(o.Refs, e.Ref)
		}
	}
	return o
}

type decoder struct {
	data []byte
	bad  bool
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.data)
	if d.bad = d.bad || size <= 0; !d.bad {
		d.data = d.data[size:]
	}
	return n
}

func (d *decoder) text() string {
	n := d.number()
	if d.bad = d.bad || n < 0 || n > int64(len(d.data)); d.bad {
		return ""
	}
	s := string(d.data[:n])
	d.data = d.data[n:]
	return s
}

func decode(o recovery.Object) ([]Entry, error) {
	listing := make([]Entry, 0, len(o.Refs))
	for d := (decoder{data: o.Data}); len(d.data) > 0; {
		e := Entry{Name: d.text(), Kind: Kind(d.number()), Mode: fs.FileMode(d.number()), Time: d.number(), Size: d.number(), Text: d.text()}
		if e.Kind == Folder {
			e.Inside = Counts{d.number(), d.number(), d.number()}
		}
		if d.bad || e.Kind < File || e.Kind > Unkept || e.Kind.hasRef() && len(o.Refs) == 0 {
			return nil, errBadListing
		}
		if e.Kind.hasRef() {
			e.Ref, o.Refs = o.Refs[0], o.Refs[1:]
		}
		listing = append(listing, e)
	}
	return listing, nil
}

// decodeFolder also makes sure that no name can lead out of the folder.
func decodeFolder(o recovery.Object) ([]Entry, error) {
	listing, err := decode(o)
	previous := ""
	for _, e := range listing {
		if e.Name <= previous || e.Name == "." || e.Name == ".." || strings.ContainsAny(e.Name, "/\x00") {
			return nil, errBadListing
		}
		previous = e.Name
	}
	return listing, err
}
