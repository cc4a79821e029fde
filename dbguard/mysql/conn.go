package mysql

import (
	"bufio"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	sqldriver "github.com/go-sql-driver/mysql"
)

const (
	// lenientMode stores whatever a table can already hold: zero dates, 30
	// February, an id of 0. It also fixes the dialect of SHOW CREATE.
	lenientMode = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"
	// strictMode also refuses a value that would have to be changed to fit.
	strictMode = lenientMode + ",STRICT_ALL_TABLES"

	// baseSettings is what every statement of ours assumes.
	baseSettings = "SET NAMES utf8mb4, sql_mode = '" + strictMode + "', time_zone = '+00:00'"
)

// neutralSettings undoes server-wide defaults that would hide rows or cut a read short.
const neutralSettings = `SET autocommit = 1, sql_quote_show_create = 1, sql_safe_updates = 0, sql_auto_is_null = 0,
	sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_buffer_result = 0, completion_type = 0,
	lock_wait_timeout = 1 /*!80003 , information_schema_stats_expiry = 0, max_execution_time = 0 */
	/*!80030 , show_gipk_in_create_table_and_information_schema = 1 */ /*M! , max_statement_time = 0 */`

// driverConn is what we use of the driver. Going without database/sql keeps
// session state on one connection and rows free of copies.
type driverConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.Pinger
	driver.QueryerContext
}

// conn is one connection. Its errors are free of row values.
type conn struct {
	// busy keeps pings out of the middle of a statement.
	busy    sync.Mutex
	driver  driverConn
	socket  net.Conn
	id      string
	version string
	// abandonable says that nothing is lost by closing the connection at any moment.
	abandonable bool
}

// bufferedSocket saves system calls: the driver reads 4 kB at a time.
type bufferedSocket struct {
	net.Conn
	buffer *bufio.Reader
}

func (s bufferedSocket) Read(p []byte) (int, error) { return s.buffer.Read(p) }

// connect opens a connection that has no database selected.
func (d *database) connect(ctx context.Context, settings ...string) (*conn, error) {
	c := &conn{}
	config := d.config.Clone()
	config.DialFunc = func(ctx context.Context, network, address string) (socket net.Conn, err error) {
		if c.socket, err = new(net.Dialer).DialContext(ctx, network, address); err != nil {
			return nil, err
		}
		return bufferedSocket{c.socket, bufio.NewReaderSize(c.socket, 128<<10)}, nil
	}
	connector, err := sqldriver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// The driver's own timeout ends with the dial, and a frozen server still accepts.
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", config.Addr, scrub(err))
	}
	c.driver = opened.(driverConn)
	if err := c.setUp(ctx, settings); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *conn) setUp(ctx context.Context, settings []string) error {
	err := c.exec(ctx, baseSettings, neutralSettings, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
	if err != nil {
		return err
	}
	row, err := c.queryRow(ctx, "SELECT CONNECTION_ID(), VERSION()")
	if err != nil {
		return err
	}
	c.id, c.version = row[0], row[1]
	return c.exec(ctx, settings...)
}

// enter opens a connection in the guarded database.
func (d *database) enter(ctx context.Context, settings ...string) (*conn, error) {
	return d.connect(ctx, append([]string{"USE " + quoteName(d.name)}, settings...)...)
}

func (c *conn) mariaDB() bool { return strings.Contains(c.version, "MariaDB") }

func (c *conn) product() string {
	number, _, _ := strings.Cut(c.version, "-")
	if c.mariaDB() {
		return "MariaDB " + number
	}
	return "MySQL " + number
}

func (c *conn) close() {
	if c != nil {
		c.busy.Lock()
		defer c.busy.Unlock()
		_ = c.driver.Close() // the server cleans up after a broken connection too
	}
}

// keepAlive pings until the connection is closed. It lets the server's idle
// timeout be short, and so end only a process that has frozen.
func (c *conn) keepAlive(interval time.Duration) {
	for alive := true; alive; {
		time.Sleep(interval)
		c.busy.Lock()
		alive = c.driver.Ping(context.Background()) == nil
		c.busy.Unlock()
	}
}

func (c *conn) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := c.affect(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// affect runs one statement and returns the number of rows that it changed.
func (c *conn) affect(ctx context.Context, sql string) (int64, error) {
	c.busy.Lock()
	defer c.busy.Unlock()
	result, err := c.driver.ExecContext(ctx, sql, nil)
	if err != nil {
		return 0, scrub(err)
	}
	return result.RowsAffected()
}

// query returns a small result as text, with NULL as the empty string.
func (c *conn) query(ctx context.Context, sql string) ([][]string, error) {
	c.busy.Lock()
	defer c.busy.Unlock()
	result, err := c.driver.QueryContext(ctx, sql, nil)
	if err != nil {
		return nil, scrub(err)
	}
	var table [][]string
	err = c.drain(result, func(values []driver.Value) error {
		row := make([]string, len(values))
		for i, value := range values {
			switch value := value.(type) {
			case nil:
			case []byte:
				row[i] = string(value)
			default:
				row[i] = fmt.Sprint(value)
			}
		}
		table = append(table, row)
		return nil
	})
	return table, err
}

func (c *conn) queryRow(ctx context.Context, sql string) ([]string, error) {
	table, err := c.query(ctx, sql)
	if err != nil {
		return nil, err
	}
	if len(table) == 0 {
		return nil, errNoRow
	}
	return table[0], nil
}

// stream runs a query in the binary protocol, which alone keeps every digit of a FLOAT.
func (c *conn) stream(ctx context.Context, sql string, visit func([]driver.Value) error) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	prepared, err := c.driver.PrepareContext(ctx, sql)
	if err != nil {
		return scrub(err)
	}
	defer func() { _ = prepared.Close() }()
	result, err := prepared.(driver.StmtQueryContext).QueryContext(ctx, nil)
	if err != nil {
		return scrub(err)
	}
	return c.drain(result, visit)
}

func (c *conn) drain(result driver.Rows, visit func([]driver.Value) error) error {
	defer func() { _ = result.Close() }()
	values := make([]driver.Value, len(result.Columns()))
	for {
		if err := result.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return scrub(err)
		}
		if err := visit(values); err != nil {
			return err
		}
	}
}
