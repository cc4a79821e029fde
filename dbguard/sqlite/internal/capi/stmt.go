package capi

import (
	"errors"
	"strings"

	"golang.org/x/sys/cpu"
	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/cell"
)

// Stmt is a prepared statement.
type Stmt struct {
	conn   *Conn
	handle uintptr
	cells  []rows.Cell
}

// Prepare compiles exactly one statement.
func (c *Conn) Prepare(sql string) (*Stmt, error) {
	text, err := libc.CString(sql)
	if err != nil {
		return nil, err
	}
	defer libc.Xfree(c.tls, text)
	tail := c.scratch + scratchSize/2
	if err := c.failure(lib.Xsqlite3_prepare_v2(c.tls, c.db, text, -1, c.scratch, tail)); err != nil {
		return nil, err
	}
	s := &Stmt{conn: c, handle: pointerAt(c.scratch)}
	if s.handle == 0 || strings.TrimSpace(sql[pointerAt(tail)-text:]) != "" {
		s.Close()
		return nil, errors.New("expected exactly one SQL statement")
	}
	return s, nil
}

// Close frees the statement.
func (s *Stmt) Close() { lib.Xsqlite3_finalize(s.conn.tls, s.handle) }

// Run executes the statement and calls visit, which may be nil, for each row.
func (s *Stmt) Run(visit func(*Stmt) error) error {
	defer lib.Xsqlite3_reset(s.conn.tls, s.handle)
	for {
		code := lib.Xsqlite3_step(s.conn.tls, s.handle)
		if err := s.conn.collationFailure(); err != nil {
			return err
		}
		switch {
		case code == lib.SQLITE_DONE:
			return nil
		case code != lib.SQLITE_ROW:
			return s.conn.stepFailure(code)
		case visit != nil:
			if err := visit(s); err != nil {
				return err
			}
		}
	}
}

// BindRow sets the parameters to a row's cells.
func (s *Stmt) BindRow(row rows.Row) error {
	s.cells = row.Split(s.cells)
	if len(s.cells) != int(lib.Xsqlite3_bind_parameter_count(s.conn.tls, s.handle)) {
		return errors.New("a saved row does not have one value for each column")
	}
	for i, c := range s.cells {
		value, err := cell.Decode(c)
		if err != nil {
			return err
		}
		if err := s.Bind(i, value); err != nil {
			return err
		}
	}
	return nil
}

// Bind sets one parameter, counted from zero.
func (s *Stmt) Bind(parameter int, v cell.Value) error {
	tls, i := s.conn.tls, int32(parameter+1)
	switch v.Class {
	case cell.Integer:
		return s.conn.failure(lib.Xsqlite3_bind_int64(tls, s.handle, i, v.Int))
	case cell.Real:
		return s.conn.failure(lib.Xsqlite3_bind_double(tls, s.handle, i, v.Real))
	case cell.Blob:
		return s.bindBytes(i, v.Bytes, lib.Xsqlite3_bind_blob)
	case cell.Text:
		if encoding := s.conn.Encoding; encoding.Wide() {
			// SQLite takes off one byte order mark, which must not be the text's own.
			marked := encoding.Append(encoding.Append(nil, []byte("\ufeff")), v.Bytes)
			return s.bindBytes(i, marked, lib.Xsqlite3_bind_text16)
		}
		return s.bindBytes(i, v.Bytes, lib.Xsqlite3_bind_text)
	default:
		return s.conn.failure(lib.Xsqlite3_bind_null(tls, s.handle, i))
	}
}

type binder func(tls *libc.TLS, stmt uintptr, parameter int32, data uintptr, size int32, free uintptr) int32

func (s *Stmt) bindBytes(parameter int32, data []byte, bind binder) error {
	tls := s.conn.tls
	// One byte more, because a null pointer would bind NULL in place of an empty value.
	memory := lib.Xsqlite3_malloc(tls, int32(len(data)+1))
	if memory == 0 {
		return errors.New("out of memory")
	}
	copy(libc.GoBytes(memory, len(data)), data)
	return s.conn.failure(bind(tls, s.handle, parameter, memory, int32(len(data)), callback(lib.Xsqlite3_free)))
}

// Int returns a column of the current row.
func (s *Stmt) Int(column int) int64 {
	return lib.Xsqlite3_column_int64(s.conn.tls, s.handle, int32(column))
}

// Text returns a column of the current row, and "" for NULL.
func (s *Stmt) Text(column int) string {
	return libc.GoString(lib.Xsqlite3_column_text(s.conn.tls, s.handle, int32(column)))
}

// Blob returns a column of the current row. It is valid until the next row.
func (s *Stmt) Blob(column int) []byte {
	tls, i := s.conn.tls, int32(column)
	return borrow(lib.Xsqlite3_column_blob(tls, s.handle, i), lib.Xsqlite3_column_bytes(tls, s.handle, i))
}

func (s *Stmt) appendText(dst []byte, i int32) []byte {
	if !s.conn.Encoding.Wide() {
		return cell.AppendText(dst, s.Blob(int(i)), cell.UTF8)
	}
	native := cell.UTF16LE
	if cpu.IsBigEndian {
		native = cell.UTF16BE
	}
	tls := s.conn.tls
	text := borrow(lib.Xsqlite3_column_text16(tls, s.handle, i), lib.Xsqlite3_column_bytes16(tls, s.handle, i))
	return cell.AppendText(dst, text, native)
}

func borrow(address uintptr, size int32) []byte {
	if address == 0 {
		return nil
	}
	return libc.GoBytes(address, int(size))
}

// AppendRow appends the current row's cells to dst.
func (s *Stmt) AppendRow(dst []byte) rows.Row {
	tls := s.conn.tls
	for i := range lib.Xsqlite3_column_count(tls, s.handle) {
		if i > 0 {
			dst = append(dst, '\t')
		}
		switch lib.Xsqlite3_column_type(tls, s.handle, i) {
		case lib.SQLITE_INTEGER:
			dst = cell.AppendInt(dst, s.Int(int(i)))
		case lib.SQLITE_FLOAT:
			dst = cell.AppendReal(dst, lib.Xsqlite3_column_double(tls, s.handle, i))
		case lib.SQLITE_TEXT:
			dst = s.appendText(dst, i)
		case lib.SQLITE_BLOB:
			dst = cell.AppendBlob(dst, s.Blob(int(i)))
		default:
			dst = cell.AppendNull(dst)
		}
	}
	return dst
}
