// Package overhead holds Go's side of `make overhead`.
package overhead

import (
	"testing"
	"time"
)

func BenchmarkPause(b *testing.B) {
	const pauses = 100
	began := time.Now()
	for range pauses {
		b.StopTimer()
		b.StartTimer()
	}
	b.ReportMetric(float64(time.Since(began))/pauses, "pause-ns")
}

func BenchmarkLooping(b *testing.B) {
	for b.Loop() {
	}
}

func BenchmarkNext(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
		}
	})
}

// A fixed time an iteration gives both languages the same ramp.
func BenchmarkSpin(b *testing.B) {
	for range b.N {
		for began := time.Now(); time.Since(began) < 5*time.Microsecond; {
		}
	}
}
