package mysql

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"uhoh/testenv"
)

// One test does all that needs a server of its own, since starting one is slow.
func TestFeedAcrossTheLifeOfAServer(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, shared *testenv.Database) {
		server := testenv.Private(t, shared.Flavor)
		db := server.NewDatabase(t)
		db.Exec(t, oneTable+"CREATE TABLE big (b longblob)")
		f := follow(t, db)
		f.expect("INSERT INTO t VALUES (1, 1); FLUSH BINARY LOGS; FLUSH BINARY LOGS; INSERT INTO t VALUES (2, 2); FLUSH BINARY LOGS", "+t 1,1; commit; +t 2,2; commit")

		// What a glance has read is kept as far as its file goes.
		glance := func(script string) {
			db.Exec(t, script)
			f.feed.ShowsLoss(t.Context(), f.since.Position)
		}
		glance("UPDATE t SET n = 7 WHERE id = 1; FLUSH BINARY LOGS; UPDATE t SET n = 1 WHERE id = 1")
		f.expect("", "-t 1,1; +t 1,7; commit; -t 1,7; +t 1,1; commit")

		glance("DELETE FROM t WHERE id = 1")
		server.Stop(t)
		server.Start(t)
		f.expect("DELETE FROM t", "-t 1,1; commit; -t 2,2; commit")

		compress, reset := "SET GLOBAL log_bin_compress = ON, log_bin_compress_min_len = 10;", "RESET MASTER"
		if db.Flavor == testenv.MySQL {
			compress, reset = "SET binlog_transaction_compression = ON;", "RESET BINARY LOGS AND GTIDS"
		}
		// More than one packet of the protocol holds.
		db.Exec(t, "INSERT INTO big VALUES (REPEAT('x', 17 << 20)); DELETE FROM big;"+compress+"INSERT INTO big VALUES (REPEAT('y', 1 << 20))")
		f.addsUp()
		glance("INSERT INTO t VALUES (1, 1);" + compress + "BEGIN; INSERT INTO t VALUES (2, 1), (3, 1), (4, 1); UPDATE t SET n = 2 WHERE id = 1; COMMIT")
		f.expect(compress+"TRUNCATE TABLE big", "+t 1,1; commit; +t 2,1; +t 3,1; +t 4,1; -t 1,1; +t 1,2; commit; truncate big; commit")
		f.expect("SET GLOBAL binlog_checksum = NONE; DELETE FROM t WHERE id = 2; SET GLOBAL binlog_checksum = CRC32; DELETE FROM t WHERE id = 3",
			"-t 2,1; commit; -t 3,1; commit")

		db.Exec(t, "SET GLOBAL binlog_format = MIXED")
		if offer, err := f.feed.Offer(t.Context()); err != nil || !strings.Contains(offer.Obstacle, "binlog_format = 'ROW'") {
			t.Errorf("the offer is %+v, %v", offer, err)
		}
		if f.expectBreak("", "no longer be followed"); f.last.Position != "" || len(f.last.FeedLimits) != 1 || len(f.last.rows[tableT]) != 2 {
			t.Errorf("without the log, the picture is %+v", f.last.Survey)
		}
		f.expect("SET GLOBAL binlog_format = ROW", "")

		glance("UPDATE t SET n = 3 WHERE id = 1")
		f.expectBreak(reset, "reset")
		// The new file has the old one's name and length. Only the second in which it was begun differs.
		f.expectBreak("DO SLEEP(1.1);"+reset, "reset")

		first := strings.Split(db.Query(t, "SHOW BINARY LOGS"), "|")[0]
		for db.Exec(t, "FLUSH BINARY LOGS"); strings.Contains(db.Query(t, "SHOW BINARY LOGS"), first); {
			db.Exec(t, fmt.Sprintf("PURGE BINARY LOGS TO '%s2'", strings.TrimSuffix(first, "1"))) // MariaDB keeps a file until its checkpoint
		}
		f.expectBreak("", "purged")
		f.expect("DELETE FROM t WHERE id = 4", "-t 4,1; commit")

		if server.Socket != "" { // not in a container
			kill(t, db)
			server.Stop(t)
			server.Start(t)
			f.expectBreak("", "crashed")
		}
	})
}

// kill ends a private server as a crash would.
func kill(t *testing.T, db *testenv.Database) {
	t.Helper()
	text, err := os.ReadFile(db.Query(t, "SELECT @@pid_file"))
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	process, err := os.FindProcess(pid)
	must(t, err)
	must(t, process.Kill())
}
