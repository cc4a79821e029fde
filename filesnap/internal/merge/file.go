package merge

import (
	"bytes"
	"io/fs"

	"uhoh/filesnap/internal/textmerge"
	"uhoh/filesnap/internal/tree"
	"uhoh/recovery"
)

// largestMerge bounds a text that is merged, since that holds four versions in memory.
const largestMerge = 8 << 20

// edited merges something that the event changed in place. Content, mode and time are merged apart.
func (m *merger) edited(path string, before, after, now *tree.Entry) *tree.Entry {
	if !tree.SameKind(now, after) {
		if (!m.same(before, after) || before.Mode != after.Mode) && m.clash(path, since(now), now) {
			return before
		}
		return now
	}
	result := *now
	switch recovery.Merge(before, after, now, m.same) {
	case recovery.Leave:
		if now.Time == after.Time && now.Kind != tree.Database && tree.SameContent(now, before) {
			result.Time = before.Time
		}
	case recovery.PutBack:
		result = *before
	case recovery.Clash:
		if text := m.mergeText(before, after, now); text != nil {
			result, m.merged[path] = *text, true
		} else if m.clash(path, "it has been changed since, in a way that cannot be merged", now) {
			result = *before
		} else {
			return now
		}
	}
	result.Mode = now.Mode
	m.mergeMode(path, before, after, &result)
	return &result
}

// mergeMode changes result, which has the mode that is there now.
func (m *merger) mergeMode(path string, before, after, result *tree.Entry) {
	verdict := recovery.Merge(before.Mode, after.Mode, result.Mode, func(a, b fs.FileMode) bool { return a == b })
	if verdict == recovery.PutBack || verdict == recovery.Clash && m.clash(path, "its mode has been changed since", nil) {
		result.Mode = before.Mode
	}
}

// mergeText takes the event's edit out of the file as it is now, or returns nil.
func (m *merger) mergeText(before, after, now *tree.Entry) *tree.Entry {
	var texts [3][]byte
	for i, e := range []*tree.Entry{after, before, now} {
		if e.Kind != tree.File || e.Size > largestMerge {
			return nil
		}
		var err error
		texts[i], err = m.Trees.ReadAll(e)
		m.check(err)
	}
	text, ok := textmerge.Merge(texts[0], texts[1], texts[2])
	if !ok {
		return nil
	}
	result := *now
	if !bytes.Equal(text, texts[2]) {
		var err error
		result.Time = tree.AnyTime
		result.Ref, result.Size, err = (&tree.Writer{Store: m.Trees.Store}).Put(text, bytes.NewReader(nil), now.Ref)
		m.check(err)
	}
	return &result
}
