// Package capi is a thin layer over SQLite's C interface.
//
// database/sql cannot turn triggers off or supply a missing collation, and it
// converts values on their way in and out.
package capi

import (
	"context"
	"encoding/binary"
	"math/bits"
	"sync"

	"modernc.org/libc"
	_ "modernc.org/sqlite" // its init patches the library for some platforms
	lib "modernc.org/sqlite/lib"

	"uhoh/dbguard/sqlite/internal/cell"
)

// Memory is the path of a private, empty database.
const Memory = ":memory:"

// scratchSize has room for two out-parameters or variadic arguments.
const scratchSize = 16

// Conn is a connection, for one goroutine at a time.
type Conn struct {
	// Encoding is the database's text encoding. The owner sets it before text is bound or read as cells.
	Encoding cell.Encoding

	tls     *libc.TLS
	db      uintptr
	scratch uintptr
	closing sync.Mutex // keeps an interrupt away from a closed handle
}

// Open connects to a database file, which it never creates.
func Open(path string) (*Conn, error) {
	name, err := libc.CString(path)
	if err != nil {
		return nil, err
	}
	c := &Conn{tls: libc.NewTLS()}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	defer libc.Xfree(c.tls, name)
	if c.scratch = lib.Xsqlite3_malloc(c.tls, scratchSize); c.scratch == 0 {
		err = c.failure(lib.SQLITE_NOMEM)
		return nil, err
	}
	code := lib.Xsqlite3_open_v2(c.tls, name, c.scratch, lib.SQLITE_OPEN_READWRITE|lib.SQLITE_OPEN_NOMUTEX, 0)
	c.db = pointerAt(c.scratch)
	if err = c.failure(code); err != nil {
		return nil, err
	}
	lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_ATTACHED, 0)
	c.configure(lib.SQLITE_DBCONFIG_ENABLE_TRIGGER, false)
	c.configure(lib.SQLITE_DBCONFIG_ENABLE_FKEY, false)
	// Old definitions may hold "strings", but in a query a misspelt name must be an error.
	c.configure(lib.SQLITE_DBCONFIG_DQS_DDL, true)
	c.configure(lib.SQLITE_DBCONFIG_DQS_DML, false)
	c.standInForCollations()
	return c, nil
}

// Close rolls back an open transaction and disconnects. It may be called twice.
func (c *Conn) Close() {
	c.closing.Lock()
	defer c.closing.Unlock()
	if c.tls == nil {
		return
	}
	misusedCollations.Delete(c.scratch)
	lib.Xsqlite3_close_v2(c.tls, c.db)
	lib.Xsqlite3_free(c.tls, c.scratch)
	c.tls.Close()
	c.tls = nil
}

func (c *Conn) configure(option int32, on bool) {
	lib.Xsqlite3_db_config(c.tls, c.db, option, libc.VaList(c.scratch, libc.Bool32(on), uintptr(0)))
}

// InterruptOn makes the running statement fail once ctx ends, until stop is called.
func (c *Conn) InterruptOn(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		c.closing.Lock()
		defer c.closing.Unlock()
		if c.tls != nil {
			tls := libc.NewTLS()
			defer tls.Close()
			lib.Xsqlite3_interrupt(tls, c.db)
		}
	})
}

// InTransaction reports whether a transaction is open. Some errors end one.
func (c *Conn) InTransaction() bool { return lib.Xsqlite3_get_autocommit(c.tls, c.db) == 0 }

// Exec runs statements, one to a string, up to the first that fails.
func (c *Conn) Exec(statements ...string) error {
	for _, sql := range statements {
		if err := c.Query(sql, func(*Stmt) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// Query runs one statement and calls visit for each row.
func (c *Conn) Query(sql string, visit func(*Stmt) error) error {
	s, err := c.Prepare(sql)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Run(visit)
}

// Text returns the first column of a query's last row, or "".
func (c *Conn) Text(sql string) (text string, err error) {
	err = c.Query(sql, func(s *Stmt) error { text = s.Text(0); return nil })
	return text, err
}

// Int returns the first column of a query's last row, or 0.
func (c *Conn) Int(sql string) (n int64, err error) {
	err = c.Query(sql, func(s *Stmt) error { n = s.Int(0); return nil })
	return n, err
}

func pointerAt(address uintptr) uintptr {
	if bits.UintSize == 32 {
		return uintptr(binary.NativeEndian.Uint32(libc.GoBytes(address, 4)))
	}
	return uintptr(binary.NativeEndian.Uint64(libc.GoBytes(address, 8)))
}
