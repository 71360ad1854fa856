package activities

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheClockStandsStillWithItsWorker(t *testing.T) {
	began := time.Now()
	c := &clock{worked: time.Minute, last: began}
	assert.Equal(t, 62*time.Second, c.read(began.Add(2*time.Second)))
	assert.Equal(t, 62*time.Second, c.read(began.Add(time.Second)), "a reading that was overtaken")
	assert.Equal(t, 62*time.Second+longestTick, c.read(began.Add(time.Hour)))
}
