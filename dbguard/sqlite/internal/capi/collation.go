package capi

import (
	"slices"
	"strings"
	"sync"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// misusedCollations holds the connections, by their scratch address, on which a
// stand-in collation has compared something since the last step.
var misusedCollations sync.Map

// standInForCollations lets statements name an application's own collation.
// That is harmless until two values are compared by it, which fails the step:
// an index in the wrong order would be a corrupt one.
func (c *Conn) standInForCollations() {
	lib.Xsqlite3_collation_needed(c.tls, c.db, c.scratch, callback(addStandIn))
}

func addStandIn(tls *libc.TLS, conn, db uintptr, encoding int32, name uintptr) {
	// A UTF-16 database asks for the built-in ones too, before it settles for their UTF-8 forms.
	if !IsBuiltInCollation(libc.GoString(name)) {
		lib.Xsqlite3_create_collation(tls, db, name, encoding, conn, callback(noteComparison))
	}
}

// IsBuiltInCollation reports whether every SQLite has the named collation.
func IsBuiltInCollation(name string) bool {
	return slices.Contains([]string{"binary", "nocase", "rtrim"}, strings.ToLower(name))
}

func noteComparison(_ *libc.TLS, conn uintptr, _ int32, _ uintptr, _ int32, _ uintptr) int32 {
	misusedCollations.Store(conn, true)
	return -1
}

func (c *Conn) collationFailure() error {
	if _, misused := misusedCollations.LoadAndDelete(c.scratch); misused {
		return failure{"values must be compared by a collation that only the application has", ErrForeignCode}
	}
	return nil
}

// callback returns a top-level function in the form in which the translated C code calls it.
func callback[F any](function F) uintptr {
	return *(*uintptr)(unsafe.Pointer(&function)) //nolint:gosec // the library's calling convention
}
