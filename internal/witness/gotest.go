package witness

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// frame is the mark that -test.v=test2json puts before the runner's own lines.
const frame = "\x16"

var (
	goResult   = regexp.MustCompile(`^\s*--- (PASS|FAIL|SKIP): (\S+) \(`)
	goOutcomes = map[string]Outcome{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}
	goUnbuilt  = regexp.MustCompile(`(?m)(?:^FAIL\t|"Output":"FAIL\\t)(\S+) \[(?:build|setup) failed\]`)
)

// readGo reads the notes of each go test command, and of each test binary that one ran.
func (p *Probe) readGo(l *ledger, r records, console []byte) {
	overlaid := map[string]map[string]int{}
	var failed []notes
	for _, stem := range r.stems(".go") {
		command := r.notes(stem + ".go")
		l.Runners = append(l.Runners, GoTest)
		l.Tampered = append(l.Tampered, command["rewritten"]...)
		overlaid[stem] = command.count("overlaid")
		if command.has("failed") {
			failed = append(failed, command)
		}
	}
	for _, stem := range r.stems(".gotest") {
		binary := r.notes(stem + ".gotest")
		p.readGoBinary(l, binary, r[stem+".out"], overlaid[binary.first("shim")])
	}
	if len(failed) > 0 {
		for _, match := range goUnbuilt.FindAllSubmatch(console, -1) {
			l.Broken = append(l.Broken, p.goFolder(string(match[1]), failed))
		}
	}
}

func (p *Probe) readGoBinary(l *ledger, binary notes, output []string, overlaid map[string]int) {
	dir, heard := p.inTree(binary.first("dir")), binary.count("heard")
	report := readGoReport(output, binary.first("verbose") == "test2json")
	if !report.closed {
		l.Unclosed = append(l.Unclosed, dir)
	}
	where := ""
	if dir != "." {
		where = " in " + dir
	}
	for name, outcome := range report.outcomes {
		top, _, _ := strings.Cut(name, "/")
		placed := overlaid[p.goTests[goFunc{dir, top}]] > 0
		// A subtest has its parent's witness, who has nothing to say of it unless the parent passed.
		if outcome == Passed && report.outcomes[top] != Passed && report.outcomes[top] != "" {
			placed = false
		}
		l.Tests = append(l.Tests, Test{
			Name: name + where, Runner: GoTest, Unit: dir, Family: top + where, Outcome: outcome,
			Witness: testimony(placed, outcome == Passed && heard[top] >= max(report.passes[top], 1)),
		})
		l.Partial = l.Partial || outcome == Failed && slices.Contains(binary["arg"], "-test.failfast=true")
	}
	for flag := range binary.count("flag") {
		if name, _, _ := strings.Cut(flag, "="); !wasGiven(flag, binary["arg"]) {
			l.Tampered = append(l.Tampered, name+where)
		}
	}
}

// wasGiven reports whether a flag, as -NAME=VALUE, is on a command line in any of its spellings.
func wasGiven(flag string, args []string) bool {
	name, value, _ := strings.Cut(flag, "=")
	for i, arg := range args {
		if strings.HasPrefix(arg, "--") {
			arg = arg[1:]
		}
		switch {
		case arg == flag,
			name == "-test.short" && strings.HasPrefix(arg, name),
			arg == name && i+1 < len(args) && args[i+1] == value:
			return true
		}
	}
	return false
}

// A goReport is what one test binary said of its tests.
type goReport struct {
	outcomes map[string]Outcome
	passes   map[string]int // more than one under -count
	closed   bool
}

func readGoReport(output []string, framed bool) goReport {
	report := goReport{outcomes: map[string]Outcome{}, passes: map[string]int{}}
	running := map[string]bool{}
	for _, line := range output {
		if at := strings.LastIndex(line, frame); at >= 0 {
			line = line[at+len(frame):]
		} else if framed {
			continue
		}
		if name, ok := strings.CutPrefix(line, "=== RUN   "); ok {
			running[name], report.closed = true, false
		} else if match := goResult.FindStringSubmatch(line); match != nil {
			name, outcome := match[2], goOutcomes[match[1]]
			delete(running, name)
			if outcome == Passed {
				report.passes[name]++
			}
			report.outcomes[name] = worse(outcomes, outcome, report.outcomes[name])
		} else if line == "PASS" || line == "FAIL" {
			report.closed = true
		}
	}
	for name := range running {
		report.outcomes[name] = Failed
	}
	return report
}

// goFolder finds a package's folder, by the longest module path that its import path begins with.
func (p *Probe) goFolder(pkg string, commands []notes) string {
	folder, longest := pkg, -1
	for _, command := range commands {
		if pkg == "command-line-arguments" {
			return p.inTree(command.first("dir"))
		}
		if strings.HasPrefix(pkg, ".") {
			return p.inTree(path.Join(command.first("dir"), strings.TrimSuffix(pkg, "...")))
		}
		for _, line := range command["module"] {
			module, dir, _ := strings.Cut(line, " ")
			if rest, ok := strings.CutPrefix(pkg+"/", module+"/"); ok && len(module) > longest {
				folder, longest = p.inTree(path.Join(dir, rest)), len(module)
			}
		}
	}
	return folder
}
