package witness

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	libtestResult   = regexp.MustCompile(`^(ok|failed|ignored)[ :]`)
	libtestRunning  = regexp.MustCompile(`^running (\d+) tests?$`)
	libtestOutcomes = map[string]Outcome{"ok": Passed, "failed": Failed, "ignored": Skipped}
	doctestResult   = regexp.MustCompile(`(?m)^test (\S+) - (?:(.+) )?\(line \d+\)(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)`)
)

// readCargo reads the notes of each cargo test command, and of each test binary that one ran.
func (p *Probe) readCargo(l *ledger, r records, console []byte) {
	commands := r.stems(".cargo")
	if len(commands) == 0 {
		return
	}
	l.Runners = append(l.Runners, Cargo)
	l.Tampered = append(l.Tampered, p.rustMacros...)
	for _, stem := range commands {
		command := r.notes(stem + ".cargo")
		l.Tampered = append(l.Tampered, command["rewritten"]...)
		l.Partial = l.Partial || command.has("stopped")
		for _, root := range command["broken"] {
			l.Broken = append(l.Broken, p.inTree(root))
		}
	}
	for _, stem := range r.stems(".libtest") {
		p.readLibtest(l, r.notes(stem+".libtest"), r[stem+".log"], r[stem+".out"])
	}
	// rustdoc runs these itself, so the console is the only report.
	for _, match := range doctestResult.FindAllSubmatch(console, -1) {
		file, item := string(match[1]), string(match[2])
		l.Tests = append(l.Tests, Test{
			Name: strings.TrimSuffix(file+" - "+item, " - "), Runner: Cargo, Unit: file, Family: "doctest " + bareName(item),
			Outcome: libtestOutcomes[strings.ToLower(string(match[3]))], Witness: Unplaced,
		})
	}
}

func (p *Probe) readLibtest(l *ledger, binary notes, log, output []string) {
	unit := p.inTree(binary.first("root"))
	results := readLibtestLog(log)
	if !libtestClosed(output, len(results)) {
		l.Unclosed = append(l.Unclosed, unit)
	}
	for name := range testPaths(binary["proofloop-began"]) {
		if results[name] == "" {
			results[name] = Failed
		}
	}
	placed, heard := testPaths(binary["placed"]), testPaths(binary["proofloop-heard"])
	for name, outcome := range results {
		l.Tests = append(l.Tests, Test{
			Name: name + " in " + unit, Runner: Cargo, Unit: unit, Family: bareName(name), Outcome: outcome,
			// The witness cannot see that a body returned an error.
			Witness: testimony(placed[name], heard[name] && outcome != Failed),
		})
	}
}

// readLibtestLog reads entries of the form OUTCOME[: MESSAGE] NAME, whose message may span lines.
func readLibtestLog(log []string) map[string]Outcome {
	results := map[string]Outcome{}
	var outcome Outcome
	for i, line := range log {
		if match := libtestResult.FindStringSubmatch(line); match != nil {
			outcome = libtestOutcomes[match[1]]
		}
		if outcome != "" && (i+1 == len(log) || libtestResult.MatchString(log[i+1])) {
			name := strings.ReplaceAll(line[strings.LastIndex(line, " ")+1:], "r#", "")
			results[name] = worse(outcomes, outcome, results[name])
		}
	}
	return results
}

// libtestClosed reports whether a binary gave its summary, after as many results as it announced.
func libtestClosed(output []string, results int) bool {
	for _, line := range output {
		if match := libtestRunning.FindStringSubmatch(line); match != nil {
			return match[1] == strconv.Itoa(results) && strings.Contains(output[len(output)-1], "test result: ")
		}
	}
	return false
}

// testPaths turns the paths of functions into the names of tests, which leave out the crate.
func testPaths(functions []string) map[string]bool {
	names := map[string]bool{}
	for _, function := range functions {
		_, name, _ := strings.Cut(strings.ReplaceAll(function, "r#", ""), "::")
		names[name] = true
	}
	return names
}

func bareName(name string) string { return name[strings.LastIndex(name, ":")+1:] }
