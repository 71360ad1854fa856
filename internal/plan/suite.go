package plan

import (
	"slices"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/detect"
)

// suite gives the check that stands for the rest of the repo's tests.
func (b *builder) suite() *Check {
	written := b.Contract.Checks.Suite
	suite := Check{Name: contract.SuiteName, Run: written.Run, Dir: b.contractDir, JUnit: written.JUnit, Timeout: written.Timeout.Or(contract.DefaultCheckTimeout)}
	if suite.Run == "" && !written.Off {
		suite.Run, suite.Dir = detect.Suite(b.files, b.checkDir())
		if suite.Detected = true; suite.Run == "" {
			b.Tell("no test suite was detected: name one with checks.suite, so that a fix cannot break it")
		} else {
			b.Tell("the repo's suite, which must keep passing: " + suite.Run)
		}
	}
	if suite.Run == "" {
		return nil
	}
	return &suite
}

// setSuite keeps a suite that is visible already from being run twice.
func (p *Plan) setSuite(suite *Check) {
	p.Suite, p.VisibleSuite = suite, nil
	if suite != nil && slices.ContainsFunc(p.Visible, func(c Check) bool { return c.Run == suite.Run && c.Dir == suite.Dir }) {
		p.Suite, p.VisibleSuite = nil, suite
	}
}
