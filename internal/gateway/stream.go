package gateway

import (
	"bufio"
	"bytes"
	"context"
	"io"

	"github.com/proofloop/proofloop/internal/price"
)

// meterStream passes a stream of events on, a line at a time, and settles when it ends or is cut.
func meterStream(ctx context.Context, upstream io.ReadCloser, f format, settle func(*price.Usage)) io.ReadCloser {
	out, w := io.Pipe()
	go func() {
		defer upstream.Close()
		// A reader that has stopped reading must not keep the call from being cut.
		keepOpen := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
		var m meter
		lines := bufio.NewScanner(upstream)
		lines.Buffer(nil, maxBody)
		for lines.Scan() {
			if event, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				f.read(&m, event)
			}
			if _, err := w.Write(append(bytes.Clone(lines.Bytes()), '\n')); err != nil {
				break
			}
		}
		keepOpen()
		settle(m.result())
		w.CloseWithError(lines.Err())
	}()
	return out
}
