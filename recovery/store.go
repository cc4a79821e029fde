package recovery

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
)

// Ref names a stored object by its content. The zero Ref names nothing.
type Ref [32]byte

// IsZero reports whether r names nothing.
func (r Ref) IsZero() bool { return r == Ref{} }

func (r Ref) String() string { return hex.EncodeToString(r[:]) }

// MarshalText encodes r as hexadecimal.
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (r *Ref) UnmarshalText(text []byte) error {
	if len(text) != 2*len(r) {
		return fmt.Errorf("object name of %d characters", len(text))
	}
	_, err := hex.Decode(r[:], text)
	return err
}

// Object is what the store holds. It lists the objects that it refers to, so
// that garbage collection needs to know no source's format.
type Object struct {
	Refs []Ref
	Data []byte
}

// Store keeps encrypted objects. It is safe for concurrent use.
type Store interface {
	Get(Ref) (Object, error)
	// Put stores o unless it is there already, and does not keep its memory.
	// If like is not zero, it names an object that o probably resembles.
	Put(o Object, like Ref) (Ref, error)
	// Distrust makes Put read back each object that seems to be there already,
	// and store it again if it is damaged.
	Distrust()
	// Flush makes all that was put durable. Only then may the ledger refer to it.
	Flush() error
}

// Cloner is a Store that can keep a large file by sharing its blocks. A clone is not encrypted.
type Cloner interface {
	// Clone returns the name of an object that stands for f's content. Where the
	// file system cannot clone f into the store, the error is [errors.ErrUnsupported].
	Clone(f *os.File) (Ref, error)
	// OpenClone opens the content that Clone kept, once it has checked it.
	OpenClone(Ref) (*os.File, error)
}

// PutJSON stores value, which refers to refs.
func PutJSON(s Store, value any, refs []Ref, like Ref) (Ref, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return Ref{}, err
	}
	return s.Put(Object{Refs: refs, Data: data}, like)
}

// GetJSON reads what PutJSON stored.
func GetJSON(s Store, ref Ref, value any) error {
	o, err := s.Get(ref)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(o.Data, value); err != nil {
		return fmt.Errorf("stored object %.12s: %w", ref, err)
	}
	return nil
}

// CheckVersion refuses a stored format that is newer than this build knows.
func CheckVersion(what string, found, known int) error {
	if found <= known {
		return nil
	}
	return WithHint(Errorf(ErrNewer, "%s has format version %d, which is newer than this uhoh reads (%d)", what, found, known),
		"upgrade uhoh; nothing was changed")
}
