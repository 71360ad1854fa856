// Package fault marks the errors that trying again cannot mend. An unmarked error is taken for a
// passing fault of the infrastructure.
package fault

import (
	"errors"
	"fmt"
	"syscall"
)

type kind int

const (
	badInput kind = iota + 1
	permanent
)

type marked struct {
	error
	kind kind
}

func (m marked) Unwrap() error { return m.error }

// BadInput is fmt.Errorf for a mistake in what the user gave, found before anything was spent.
func BadInput(format string, args ...any) error { return marked{fmt.Errorf(format, args...), badInput} }

// Permanent is fmt.Errorf for something that stops a run, such as a refused key.
func Permanent(format string, args ...any) error {
	return marked{fmt.Errorf(format, args...), permanent}
}

// IsBadInput reports whether err came from BadInput.
func IsBadInput(err error) bool {
	m, _ := errors.AsType[marked](err)
	return m.kind == badInput
}

// IsDiskFull reports whether a disk of this machine has had no room for something.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// IsPermanent reports whether err came from BadInput or Permanent.
func IsPermanent(err error) bool {
	_, ok := errors.AsType[marked](err)
	return ok
}
