// Package binlog reads the binary log of MySQL and MariaDB as a replica would,
// one event at a time, and decodes what a guard needs of it.
//
// go-mysql logs in. Its event parser is not used: it holds a compressed
// transaction in memory whole, prints JSON otherwise than the server does, stops
// at a MariaDB COMPRESSED column of any database, and quotes rows in its errors.
package binlog

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
)

var (
	// ErrLost says that the connection ended before the log did.
	ErrLost = errors.New("the connection to the binary log was lost")
	// ErrMalformed says that an event cannot be decoded.
	ErrMalformed = errors.New("an event of the binary log cannot be decoded")
)

// ServerError is the server's refusal to log us in or to send the log.
type ServerError struct {
	Code    uint16
	Message string
}

func (e *ServerError) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }

// Server says where to connect.
type Server struct {
	Network, Address string
	User, Password   string
	TLS              *tls.Config
	// Timeout bounds the login, and each silence of the server.
	Timeout time.Duration
	MariaDB bool
}

// Place is a place between two events.
type Place struct {
	File   string
	Offset uint64
}

// Sequence is the number of the file, which ends its name.
func (p Place) Sequence() int {
	n, _ := strconv.Atoi(p.File[strings.LastIndexByte(p.File, '.')+1:]) // the server always numbers them
	return n
}

// Before reports whether p comes before another place in the same log.
func (p Place) Before(other Place) bool {
	if p.File == other.File {
		return p.Offset < other.Offset
	}
	return p.Sequence() < other.Sequence()
}

// Stream is a connection on which the server sends its log up to the present end.
type Stream struct {
	// Created is when the first file was begun, in Unix seconds.
	Created uint32
	// From is the start of the last event, and At its end.
	From, At Place

	socket   net.Conn
	unwatch  func() bool
	packets  packetReader
	checksum bool
	// closedFile says that the last event was the orderly end of its file.
	closedFile bool
	payload    payloadReader
	buffer     []byte
	decoder    decoder
	// kept has events to go through before those that the server sends, and keeping is where those are kept.
	kept    []byte
	keeping *Backlog
}

// Open asks for the log from a place on.
func Open(ctx context.Context, server Server, from Place) (*Stream, error) {
	if from.Offset > math.MaxUint32 {
		return nil, errors.New("the replication protocol cannot start beyond 4 GiB of a file")
	}
	socket, err := (&net.Dialer{Timeout: server.Timeout}).DialContext(ctx, server.Network, server.Address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLost, err)
	}
	s := &Stream{At: from, socket: socket, unwatch: context.AfterFunc(ctx, func() { _ = socket.Close() })}
	if err = s.request(ctx, server); err == nil {
		err = s.readPreamble()
	}
	if err != nil {
		s.unwatch()
		_ = socket.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stream) request(ctx context.Context, server Server) error {
	_ = s.socket.SetDeadline(time.Now().Add(server.Timeout))
	dialed := func(context.Context, string, string) (net.Conn, error) { return s.socket, nil }
	c, err := client.ConnectWithDialer(ctx, server.Network, server.Address, server.User, server.Password, "", dialed, func(c *client.Conn) error {
		c.SetTLSConfig(server.TLS)
		c.SetAttributes(map[string]string{"program_name": "uhoh"})
		return nil
	})
	if err != nil {
		return loginError(err)
	}
	// Naming a checksum says that we understand them. Capability 4 has MariaDB send its own events as they are.
	if _, err := c.Execute("SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4"); err != nil {
		return loginError(err)
	}
	const stopAtEnd, sendStatements = 1, 2
	flags := uint16(stopAtEnd)
	if server.MariaDB {
		flags |= sendStatements
	}
	// A server drops any replica that has the id of a newcomer, except for the id 0.
	const serverID = 0
	command := binary.LittleEndian.AppendUint32([]byte{0, 0, 0, 0, mysql.COM_BINLOG_DUMP}, uint32(s.At.Offset))
	command = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(command, flags), serverID)
	c.ResetSequence()
	if c.WritePacket(append(command, s.At.File...)) != nil {
		return ErrLost
	}
	// Packets are read from below the client, which would gather a whole transaction's.
	s.packets = packetReader{source: bufio.NewReaderSize(patientReader{c.Conn.Conn, server.Timeout}, 64<<10)}
	return nil
}

func loginError(err error) error {
	if refusal := new(mysql.MyError); errors.As(err, &refusal) {
		return &ServerError{refusal.Code, refusal.Message}
	}
	if errors.Is(err, mysql.ErrBadConn) {
		return ErrLost
	}
	return fmt.Errorf("log in to read the binary log: %w", err)
}

// readPreamble reads the two events that start every stream: the file's name and its format.
func (s *Stream) readPreamble() error {
	for _, want := range []eventType{typeRotate, typeFormat} {
		header, event, err := s.readEvent()
		if err != nil {
			return err
		}
		body, err := s.checked(header, event)
		if err != nil || header.kind != want {
			return ErrMalformed
		}
		if want == typeFormat {
			s.Created = header.time
			return s.setFormat(body)
		}
	}
	return nil
}

// Close first lets a server that is nearly done finish, or it would log an aborted connection.
func (s *Stream) Close() {
	if s == nil {
		return
	}
	timer := time.AfterFunc(50*time.Millisecond, func() { _ = s.socket.Close() })
	for s.packets.next() == nil {
	}
	timer.Stop()
	s.unwatch()
	s.payload.close()
	_ = s.socket.Close()
}

// patientReader gives each read the whole timeout, however long the caller took between them.
type patientReader struct {
	conn    net.Conn
	timeout time.Duration
}

func (r patientReader) Read(p []byte) (int, error) {
	_ = r.conn.SetDeadline(time.Now().Add(r.timeout))
	return r.conn.Read(p)
}

// packetReader reads one message of the server at a time. A long one comes in several packets.
type packetReader struct {
	source *bufio.Reader
	left   int
	more   bool
	// ended is what ended the stream.
	ended error
	// scratch spares each event two allocations.
	scratch struct {
		header [4]byte
		status [1]byte
	}
}

const fullPacket = 1<<24 - 1

// buffered takes the next event where it lies, if it has arrived whole and is not a compressed transaction.
func (p *packetReader) buffered() []byte {
	const before, kindAt, sizeAt = 5, 4, 9
	data, _ := p.source.Peek(p.source.Buffered()) // that much is there
	if p.left > 0 || p.more || p.ended != nil || len(data) < before+headerSize || data[before-1] != mysql.OK_HEADER {
		return nil
	}
	size, event := int(binary.LittleEndian.Uint32(data)&fullPacket)-1, data[before:]
	if size < headerSize || size > len(event) || size != int(binary.LittleEndian.Uint32(event[sizeAt:])) || eventType(event[kindAt]) == typePayload {
		return nil
	}
	_, _ = p.source.Discard(before + size)
	return event[:size]
}

// next skips to the next event. It returns io.EOF at the end of the log.
func (p *packetReader) next() error {
	if p.ended != nil {
		return p.ended
	}
	if p.left > 0 || p.more {
		if _, err := io.Copy(io.Discard, p); err != nil {
			return err
		}
	}
	p.more = true
	status := p.scratch.status[:]
	if _, err := io.ReadFull(p, status); err != nil {
		return ErrLost
	}
	switch status[0] {
	case mysql.OK_HEADER:
	case mysql.EOF_HEADER:
		p.ended = io.EOF
	default:
		message, _ := io.ReadAll(p) // a short message is caught below
		c := cursor{data: message}
		refusal := &ServerError{Code: uint16(c.uint(2))}
		c.take(len("#HY000"))
		if refusal.Message, p.ended = string(c.data), refusal; c.short {
			p.ended = ErrLost
		}
	}
	return p.ended
}

// Read returns io.EOF at the end of the message.
func (p *packetReader) Read(into []byte) (int, error) {
	for p.left == 0 {
		if !p.more {
			return 0, io.EOF
		}
		header := p.scratch.header[:]
		if _, err := io.ReadFull(p.source, header); err != nil {
			p.ended = ErrLost
			return 0, ErrLost
		}
		p.left = int(littleEndian(header[:3]))
		p.more = p.left == fullPacket
	}
	n, err := p.source.Read(into[:min(len(into), p.left)])
	if p.left -= n; err != nil {
		p.ended = ErrLost
		return n, ErrLost
	}
	return n, nil
}
