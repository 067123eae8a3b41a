package portal

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookline/hookline"
)

// The chart is drawn in a box of this size, which the page stretches.
const chartWidth, chartHeight = 600, 120

// chart is an activity, laid out as bars of attempts and lines of durations.
type chart struct {
	hookline.Activity
	Periods             []link
	Columns             []column
	MedianLine, P95Line string
	// The labels of the axes.
	MostAttempts int
	MostMillis   int64
	Times        [2]string
}

type column struct {
	hookline.Tally
	Label                              string
	X, Width, BarX, BarWidth           float64
	GoodY, GoodHeight, BadY, BadHeight float64
}

// chart draws a subscription's activity or, with no id, the scope's.
func (v *visit) chart(subscriptionID string) (chart, error) {
	periods, chosen := v.tabs("period", "24h", choice{"1h", "Hour"}, choice{"24h", "Day"}, choice{"168h", "Week"}, choice{"720h", "Month"})
	period, _ := time.ParseDuration(chosen) // one of those above
	activity, err := v.engine.Activity(v.ctx, v.Scope, subscriptionID, period)
	if err != nil {
		return chart{}, err
	}
	c := draw(activity)
	c.Periods = periods
	return c, nil
}

func draw(a hookline.Activity) chart {
	c := chart{Activity: a}
	for _, b := range a.Buckets {
		c.MostAttempts, c.MostMillis = max(c.MostAttempts, b.Succeeded+b.Failed), max(c.MostMillis, b.P95.Milliseconds())
	}
	c.MostAttempts, c.MostMillis = roundUp(c.MostAttempts), roundUp(c.MostMillis)
	layout := "15:04"
	if a.Step < time.Minute {
		layout = "15:04:05"
	} else if a.Step > time.Hour {
		layout = "2 Jan, 15:04"
	}
	c.Times = [2]string{a.Since.Format(layout), a.Since.Add(a.Step * time.Duration(len(a.Buckets)) / 2).Format(layout)}

	// One failure among thousands still shows.
	height := func(n int) float64 { return max(float64(n*chartHeight)/float64(c.MostAttempts), float64(2*min(n, 1))) }
	width := chartWidth / float64(len(a.Buckets))
	var median, p95 []string
	for i, b := range a.Buckets {
		if b.Succeeded+b.Failed == 0 {
			continue
		}
		col := column{Tally: b, Label: a.Since.Add(a.Step * time.Duration(i)).Format(layout), X: float64(i) * width, Width: width}
		col.BarX, col.BarWidth = col.X+0.15*width, 0.7*width
		col.GoodHeight, col.BadHeight = height(b.Succeeded), height(b.Failed)
		col.GoodY, col.BadY = chartHeight-col.GoodHeight, chartHeight-col.GoodHeight-col.BadHeight
		point := func(d time.Duration) string {
			return fmt.Sprintf("%.1f,%.1f", col.X+width/2, chartHeight*(1-float64(d.Milliseconds())/float64(c.MostMillis)))
		}
		c.Columns, median, p95 = append(c.Columns, col), append(median, point(b.Median)), append(p95, point(b.P95))
	}
	c.MedianLine, c.P95Line = line(median), line(p95)
	return c
}

// line repeats its first point, so that a lone one is drawn as a dot.
func line(points []string) string {
	if len(points) == 0 {
		return ""
	}
	return "M" + points[0] + " L" + strings.Join(points, " ")
}

// roundUp returns a round top for an axis that must reach n.
func roundUp[N int | int64](n N) N {
	for scale := N(1); ; scale *= 10 {
		for _, round := range []N{2, 3, 4, 5, 6, 8, 10, 12, 15} {
			if n <= round*scale {
				return round * scale
			}
		}
	}
}
