// Package testenv gives tests real, throwaway database servers, and the
// engines' own clients as oracles that share no code with uhoh.
//
//	func TestMain(m *testing.M) { testenv.Main(m) }
//
//	func TestSomething(t *testing.T) {
//		testenv.Each(t, testenv.Flavors, func(t *testing.T, db *testenv.Database) {
//			db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY)")
//			before := db.Dump(t)
//			// Damage and recover.
//			if diff := testenv.Diff(before, db.Dump(t)); diff != "" {
//				t.Error(diff)
//			}
//		})
//	}
//
// docs/testing.md lists the environment variables that it reads.
package testenv

import (
	"os"
	"sync"
	"testing"
)

var shared = struct {
	sync.Mutex
	servers map[Flavor]func() (*Server, error)
	started []*Server
}{servers: map[Flavor]func() (*Server, error){}}

// Main runs the tests, removes the shared servers, reports what was skipped and exits.
func Main(m *testing.M) {
	code := m.Run()
	for _, s := range shared.started {
		s.remove()
	}
	reportSkips()
	os.Exit(code)
}

// Each runs one subtest per flavor, with a fresh database on that flavor's
// shared server. UHOH_TEST_FLAVORS narrows the list.
func Each(t *testing.T, flavors []Flavor, run func(t *testing.T, db *Database)) {
	t.Helper()
	selected, err := selectFlavors(flavors, os.Getenv("UHOH_TEST_FLAVORS"))
	check(t, err)
	if len(selected) == 0 {
		t.Skip("UHOH_TEST_FLAVORS leaves out every flavor of this test")
	}
	for _, f := range selected {
		t.Run(string(f), func(t *testing.T) { run(t, Shared(t, f).NewDatabase(t)) })
	}
}

// Shared returns the flavor's server for this test process, starting it on
// first use. A test that stops a server or changes its settings needs [Private].
func Shared(tb testing.TB, f Flavor) *Server {
	tb.Helper()
	shared.Lock()
	get, ok := shared.servers[f]
	if !ok {
		get = sync.OnceValues(func() (*Server, error) { return startShared(f) })
		shared.servers[f] = get
	}
	shared.Unlock()
	s, err := get()
	checkAvailable(tb, err)
	return s
}

func startShared(f Flavor) (*Server, error) {
	s, err := newServer(f)
	if err != nil {
		return nil, err
	}
	s.shared = true
	shared.Lock()
	defer shared.Unlock()
	shared.started = append(shared.started, s)
	return s, nil
}

// Private starts a server for this test alone and removes it on cleanup.
func Private(tb testing.TB, f Flavor) *Server {
	tb.Helper()
	s, err := newServer(f)
	checkAvailable(tb, err)
	tb.Cleanup(s.remove)
	return s
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
