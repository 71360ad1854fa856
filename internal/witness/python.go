package witness

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/proofloop/proofloop/internal/tree"
)

// Python runs the import lines of each .pth file in its site folders as it starts. Unlike
// sitecustomize, such a file shadows nothing, and outlives a command's own PYTHONPATH.

func (p *Probe) pthName() string { return strings.TrimPrefix(path.Base(p.home), ".") + ".pth" }

// pthLine is harmless in any Python, version 2 included, and boots once however many sites have it.
func (p *Probe) pthLine() string {
	return fmt.Sprintf(`import os, sys; sys.version_info >= (3, 8) and "_witness" not in sys.modules and os.access(%[1]q, os.R_OK) and `+
		`eval(compile(sys.modules["_frozen_importlib_external"].FileLoader("boot", "").get_data(%[1]q), "<witness>", "exec"), `+
		`{"__name__": "_witness_boot", "HOME": %[2]q})`, p.home+"/python/boot.py", p.home)
}

// plantPython finishes what place.sh began, in the site folders where only root may write.
func (p *Probe) plantPython(ctx context.Context, sites string) {
	for line := range strings.Lines(sites) {
		state, site, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		// A site that even root cannot write to goes without a hook, and its tests go unread.
		if state == "planted" || state == "denied" && p.box.Put(ctx, site, tree.Files{regular(p.pthName(), []byte(p.pthLine()+"\n"))}) == nil {
			p.planted = append(p.planted, path.Join(site, p.pthName()))
		}
	}
}
