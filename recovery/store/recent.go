package store

import "sync"

// recent remembers what was used lately, within twice its budget. It keeps two
// generations and drops the older one whole, so a hit costs no bookkeeping.
type recent[K comparable, V any] struct {
	budget int

	mu           sync.Mutex
	young, older map[K]weighed[V]
	weight       int
}

type weighed[V any] struct {
	value  V
	weight int
}

func (r *recent[K, V]) get(key K) (V, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w, found := r.young[key]
	if !found {
		if w, found = r.older[key]; found {
			r.insert(key, w)
		}
	}
	return w.value, found
}

func (r *recent[K, V]) put(key K, value V, weight int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if weight <= r.budget {
		r.insert(key, weighed[V]{value, weight})
	}
}

func (r *recent[K, V]) insert(key K, w weighed[V]) {
	if r.young == nil || r.weight+w.weight > r.budget {
		r.young, r.older, r.weight = map[K]weighed[V]{}, r.young, 0
	}
	r.young[key] = w
	r.weight += w.weight
}

func (r *recent[K, V]) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.young, r.older = nil, nil
}
