package board

import (
	"math"

	"github.com/charmbracelet/x/ansi"
)

// A label's size. Its font has one width, so that the size is known without a browser.
const (
	letterWidth = 7.4
	labelHeight = 16
)

type box struct{ left, top, right, bottom float64 }

func around(x, y, halfWidth, halfHeight float64) box {
	return box{x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight}
}

func (b box) meets(c box) bool {
	return b.left < c.right && c.left < b.right && b.top < c.bottom && c.top < b.bottom
}

func (b box) within(c box) bool {
	return b.left >= c.left && b.right <= c.right && b.top >= c.top && b.bottom <= c.bottom
}

// label is a name beside a point.
type label struct {
	Text string
	X, Y float64 // its middle
	// Far means that it takes a line, to FootX and FootY, to tell which point is meant.
	Far          bool
	FootX, FootY float64
}

// placeLabels puts each mark's label at the nearest place in the field that covers no mark and no
// other label, and if it can no interval. Where there is no such place, the legend names the mark.
func placeLabels(marks []mark, field box) {
	var taken, lines []box
	for _, m := range marks {
		taken = append(taken, around(m.X, m.Y, 9, 9))
		lines = append(lines, box{m.X - 4, m.Top, m.X + 4, m.Bottom}, box{m.Left, m.Y - 4, m.Right, m.Y + 4})
	}
	for i, m := range marks {
		words := ansi.Truncate(m.Arm.Name, 22, "…")
		halfWidth, least := letterWidth*float64(ansi.StringWidth(words))/2+2, math.Inf(1)
		var best box
		for _, across := range []float64{10, -10, 34, -34} {
			for row := range 40 {
				down := float64((row+1)/2*(1-row%2*2)) * (labelHeight - 3) // 0, -1, 1, -2, ...
				b := around(m.X+across+math.Copysign(halfWidth, across), m.Y+down, halfWidth, labelHeight/2)
				cost := math.Hypot(across, down) + 30*float64(met(b, lines))
				if cost < least && b.within(field) && met(b, taken) == 0 {
					best, least = b, cost
					marks[i].Label = &label{
						Text: words, X: math.Round(b.left + halfWidth), Y: m.Y + down,
						Far: math.Hypot(across, down) > 20, FootX: m.X + across, FootY: m.Y + down,
					}
				}
			}
		}
		taken = append(taken, best)
	}
}

func met(b box, others []box) (n int) {
	for _, other := range others {
		if b.meets(other) {
			n++
		}
	}
	return n
}
