package harbor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

const (
	maxTextBytes = 1 << 20
	maxProblems  = 20
)

// folder is a task's folder. It gathers all that is wrong with the task, so that one run tells it all.
type folder struct {
	shown       string // as the user wrote it
	dir, within string // absolute, with no links
	problems    []string
	read        map[string]tree.Files // steps share folders
}

func openFolder(dir, within string) (*folder, error) {
	realDir, dirErr := realPath(dir)
	realWithin, withinErr := realPath(within)
	if err := cmp.Or(dirErr, withinErr); err != nil {
		return nil, fault.BadInput("read the task: %w", err)
	}
	return &folder{shown: dir, dir: realDir, within: realWithin, read: map[string]tree.Files{}}, nil
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

func (f *folder) full() bool { return len(f.problems) >= maxProblems }

func (f *folder) report(name string, line int, format string, args ...any) {
	place := filepath.Join(f.shown, name)
	if line > 0 {
		place += fmt.Sprintf(":%d", line)
	}
	if problem := text.Line(place+": "+fmt.Sprintf(format, args...), 1000); !f.full() && !slices.Contains(f.problems, problem) {
		f.problems = append(f.problems, problem)
	}
}

func (f *folder) err() error {
	if len(f.problems) == 0 {
		return nil
	}
	return fault.BadInput("%s", strings.Join(f.problems, "\n"))
}

// has is true of a broken link too, so that it is reported and not passed over.
func (f *folder) has(name string) bool {
	_, err := os.Lstat(filepath.Join(f.dir, name))
	return err == nil
}

func (f *folder) holds(name, hostPath string) bool {
	relative, err := filepath.Rel(f.within, hostPath)
	if err != nil || !filepath.IsLocal(relative) {
		f.report(name, 0, "it leads out of %s, by a link or by its path, and a task may not read the host's files", f.within)
		return false
	}
	return true
}

// resolve follows the links to a file or a folder.
func (f *folder) resolve(name string, kind fs.FileMode) (string, bool) {
	hostPath, err := filepath.EvalSymlinks(filepath.Join(f.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		f.report(name, 0, "it is missing")
		return "", false
	} else if err != nil {
		f.report(name, 0, "%v", err)
		return "", false
	}
	if !f.holds(name, hostPath) {
		return "", false
	}
	if info, err := os.Stat(hostPath); err == nil && info.Mode().Type() != kind {
		f.report(name, 0, "it must be a %s", map[fs.FileMode]string{0: "file", fs.ModeDir: "folder"}[kind])
		return "", false
	}
	return hostPath, true
}

func (f *folder) bytes(name string) ([]byte, bool) {
	hostPath, ok := f.resolve(name, 0)
	if !ok {
		return nil, false
	}
	file, err := os.Open(hostPath)
	if err != nil {
		f.report(name, 0, "%v", err)
		return nil, false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxTextBytes+1))
	if err == nil && len(content) > maxTextBytes {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxTextBytes>>20)
	}
	if err != nil {
		f.report(name, 0, "%v", err)
	}
	return content, err == nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// text reads a file with no BOM, and with LF at the end of each line.
func (f *folder) text(name string) (string, bool) {
	content, ok := f.bytes(name)
	if !ok {
		return "", false
	}
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(content) || slices.Contains(content, 0) {
		f.report(name, 0, "it is not UTF-8 text: save it as UTF-8")
		return "", false
	}
	return lineEnds.Replace(string(content)), true
}

// files reads a folder, if it is there. The links in it stay links.
func (f *folder) files(name string) tree.Files {
	files, known := f.read[name]
	if known || !f.has(name) {
		return files
	}
	if hostPath, ok := f.resolve(name, fs.ModeDir); ok {
		var err error
		if files, err = tree.ReadWhole(hostPath); err != nil {
			f.report(name, 0, "%v", err)
		}
	}
	f.read[name] = files.Sorted()
	return f.read[name]
}

// follow puts in the place of a link the file that it leads to, which may lie outside dir.
func (f *folder) follow(dir string, files tree.Files, name string) tree.Files {
	if files.Find(name).Mode != tree.Link {
		return files
	}
	content, _ := f.bytes(path.Join(dir, name))
	return files.With(tree.Files{{Path: name, Mode: tree.Regular, Content: content}})
}

// checkLinks refuses a link that leads out. It would only be read in the container, but whoever made it
// meant a file of the host.
func (f *folder) checkLinks(dir string, files tree.Files) {
	for _, file := range files {
		if file.Mode != tree.Link {
			continue
		}
		name := path.Join(dir, file.Path)
		target, err := filepath.EvalSymlinks(filepath.Join(f.dir, name))
		if err != nil {
			if target = string(file.Content); !filepath.IsAbs(target) {
				target = filepath.Join(f.dir, path.Dir(name), target)
			}
		}
		f.holds(name, target)
	}
}

func isFile(file tree.File) bool { return file.Mode != tree.Removed && !file.Mode.IsFolder() }
