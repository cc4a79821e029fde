package store

import (
	"encoding/binary"

	"lukechampine.com/blake3"

	"uhoh/recovery"
)

// An object is encoded as a uvarint count, that many references, and its data.

func appendRefs(plain []byte, refs []recovery.Ref) []byte {
	plain = binary.AppendUvarint(plain, uint64(len(refs)))
	for _, ref := range refs {
		plain = append(plain, ref[:]...)
	}
	return plain
}

// decodeObject trusts plain, which has been checked against its name.
func decodeObject(plain []byte) recovery.Object {
	count, size := binary.Uvarint(plain)
	o := recovery.Object{Refs: make([]recovery.Ref, count), Data: plain[size:]}
	for i := range o.Refs {
		o.Refs[i], o.Data = recovery.Ref(o.Data), o.Data[len(recovery.Ref{}):]
	}
	return o
}

// name hashes an encoded object, which may be given in parts.
func (s *Store) name(parts ...[]byte) (ref recovery.Ref) {
	hasher := s.hashers.Get().(*blake3.Hasher)
	defer s.hashers.Put(hasher)
	hasher.Reset()
	for _, part := range parts {
		_, _ = hasher.Write(part)
	}
	hasher.Sum(ref[:0])
	return ref
}
