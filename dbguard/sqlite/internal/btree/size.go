package btree

// Size estimates the bytes of the table at root from the pages on one path
// down its middle. It leaves out values that overflow their page.
func (f *File) Size(root uint32) (int64, error) {
	var p page
	leaves := int64(1)
	for number, depth := root, 0; ; number, depth = p.child(p.cells/2), depth+1 {
		if depth == deepestTree {
			return 0, ErrCorrupt
		}
		if err := f.load(number, &p); err != nil || p.leaf {
			return leaves * int64(f.pageSize), err
		}
		leaves = min(leaves*int64(p.cells+1), int64(f.pages))
	}
}
