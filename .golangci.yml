version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        internal-never-imports-upward:
          files: ["**/internal/**", "**/sandbox/**"]
          deny:
            - pkg: github.com/proofloop/proofloop/activities
            - pkg: github.com/proofloop/proofloop/workflows
            - pkg: github.com/proofloop/proofloop/workers
            - pkg: github.com/proofloop/proofloop/starter
        only-main-links-the-server:
          files: ["!**/main.go", "!**/workers/embedded/**"]
          deny:
            - pkg: github.com/proofloop/proofloop/workers/embedded
            - pkg: go.temporal.io/server
        the-guest-builds-offline:
          files: ["**/sandbox/guest/**", "**/sandbox/internal/wire/**"]
          allow: [$gostd, github.com/proofloop/proofloop/sandbox/internal/wire]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
