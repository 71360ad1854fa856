package detect

import (
	"regexp"
	"strconv"

	"github.com/proofloop/proofloop/internal/egress"
)

var javaRelease = regexp.MustCompile(`<(?:maven\.compiler\.(?:release|source|target)|java\.version|release)>\s*(?:1\.)?(\d+)\s*<`)

var maven = ecosystem{
	files:  []string{"pom.xml"},
	tools:  programs("mvnw?"),
	egress: []egress.Host{"repo.maven.apache.org", "repo1.maven.org"},
	suite:  func(folder) string { return "" }, // offline, it fails for want of any plugin that set-up did not happen to fetch
	read: func(f folder) (Project, error) {
		jdk := "17"
		if m := javaRelease.FindStringSubmatch(f.text("pom.xml")); m != nil {
			switch release, _ := strconv.Atoi(m[1]); {
			case release > 21:
				jdk = "25"
			case release > 17:
				jdk = "21"
			case release < 8:
				jdk = "8"
			}
		}
		mvn := "mvn -B -q"
		if f.has("mvnw") {
			mvn = "sh mvnw -B -q"
		}
		// Maven fetches its test runner only on meeting a test, and the tests may well fail.
		return Project{Image: "maven:3-eclipse-temurin-" + jdk, Recipe: Recipe{Setup: []string{
			mvn + " --fail-never dependency:go-offline", mvn + " --fail-never test", mvn + " clean",
		}}}, nil
	},
}
