// Package mysql is the guard's engine for MySQL and MariaDB. It installs
// nothing in the database and needs no client program.
//
// Reading pins every table with a metadata lock, takes one snapshot, and leaves
// as soon as a statement of the application queues behind those locks.
//
// Writing works around two facts: DDL commits, and a trigger can only be
// silenced by dropping it. A plan turns the guard's work into statements, in an
// order that tries whatever can fail before it changes anything. A session runs
// them under LOCK TABLES, and Export prints the same ones.
package mysql

import (
	"context"
	"errors"
	"net"
	"time"

	sqldriver "github.com/go-sql-driver/mysql"

	"uhoh/dbguard/dsn"
	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
	"uhoh/schemas"
)

const (
	defaultDialTimeout = 10 * time.Second
	defaultLockTimeout = 10 * time.Second
)

type database struct {
	name    string
	config  *sqldriver.Config
	options engine.Options
	// idle is kept between calls to a local server. It holds no lock.
	idle *conn
	// glance is nil until a Follow has found a position.
	glance *glance
	// retracted says that the log once took back rows that had been told, so that all now wait for their commit.
	retracted bool
}

// Open returns the database that a go-sql-driver DSN names. It does not connect.
func Open(conn string, o engine.Options) (engine.Database, error) {
	config, err := dsn.MySQLConfig(conn)
	if err != nil {
		// The driver's message can quote any part of the string.
		return nil, recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "the MySQL connection string is not valid"),
			"write it as mysql://user:password@host:3306/database")
	}
	if config.DBName == "" {
		return nil, recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "the MySQL connection string names no database"),
			"add the name at the end: mysql://user:password@host:3306/database")
	}
	if o.LockTimeout <= 0 {
		o.LockTimeout = defaultLockTimeout
	}
	d := &database{name: config.DBName, config: config, options: o}
	return d, pinOptions(config)
}

// pinOptions overrides whatever in the application's DSN could change a value
// or let one statement become two.
func pinOptions(c *sqldriver.Config) error {
	c.DBName = "" // selected after connecting, because it may be gone
	c.Params = nil
	c.ParseTime, c.MultiStatements, c.InterpolateParams = false, false, false
	c.ColumnsWithAlias, c.AllowAllFiles, c.RejectReadOnly = false, false, false
	c.ReadTimeout, c.WriteTimeout = 0, 0
	c.MaxAllowedPacket = 1 << 30 // the server enforces its own limit
	c.Logger = &sqldriver.NopLogger{}
	c.ConnectionAttributes = "program_name:uhoh"
	if c.Timeout == 0 {
		c.Timeout = defaultDialTimeout
	}
	return c.Apply(sqldriver.Charset("utf8mb4", ""), sqldriver.TinyInt1IsBool(false))
}

// withIdle lends use a connection that has no database selected.
func (d *database) withIdle(ctx context.Context, use func(*conn) error) error {
	if d.idle != nil {
		err := use(d.idle)
		if err == nil {
			return nil
		}
		_ = d.Close()
		if !errors.Is(err, errConnectionLost) {
			return err
		}
	}
	c, err := d.connect(ctx)
	if err != nil {
		return err
	}
	if err = use(c); err != nil || d.options.Remote {
		c.close()
		return err
	}
	d.idle = c
	return nil
}

func (d *database) Create(ctx context.Context, like *schemas.Catalog) error {
	create := "CREATE DATABASE IF NOT EXISTS " + quoteName(d.name)
	if o := like.Get(databaseID); o != nil {
		create += " " + o.Definition
	}
	return d.withIdle(ctx, func(c *conn) error { return c.exec(ctx, create) })
}

func (d *database) Direct(ctx context.Context) (direct bool, err error) {
	err = d.withIdle(ctx, func(c *conn) error {
		seen, err := c.queryRow(ctx, "SELECT HOST FROM information_schema.PROCESSLIST WHERE ID = CONNECTION_ID()")
		if err == nil {
			direct = sameClient(seen[0], c.socket.LocalAddr(), c.socket.RemoteAddr())
		}
		return err
	})
	return direct, err
}

// sameClient reports whether the client that the server saw is our own end of a
// connection that stays on this machine. A tunnel shows up with another port.
func sameClient(seen string, local, remote net.Addr) bool {
	ours, isTCP := local.(*net.TCPAddr)
	if !isTCP {
		return seen == "localhost"
	}
	theirs, isTCP := remote.(*net.TCPAddr)
	if !isTCP || !theirs.IP.IsLoopback() && !theirs.IP.Equal(ours.IP) {
		return false
	}
	_, port, _ := net.SplitHostPort(ours.String())
	return seen == ours.IP.String()+":"+port || seen == "localhost:"+port
}

func (d *database) Close() error {
	d.idle.close()
	d.idle = nil
	return nil
}
