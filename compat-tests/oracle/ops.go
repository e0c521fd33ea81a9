package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// op is one instruction as the scenario file spells it.
type op struct {
	Op         string        `json:"op"`
	Body       []op          `json:"body"`
	BreakAfter *int          `json:"break_after"`
	LogResult  bool          `json:"log_result"`
	N          int           `json:"n"`
	Name       string        `json:"name"`
	Ns         time.Duration `json:"ns"`
	P          int           `json:"p"`
	Size       int           `json:"size"`
	Text       string        `json:"text"`
	Unit       string        `json:"unit"`
	Value      number        `json:"value"`
}

// number is a JSON number, or one of the strings "NaN", "+Inf" and "-Inf".
type number float64

func (n *number) UnmarshalJSON(raw []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(raw), `"`), 64)
	*n = number(value)
	return err
}

// A step is a compiled op. Steps are built before the harness starts, so
// running one allocates only what the harness method behind it allocates.
type step func(*testing.B)

type block []step

func (steps block) run(b *testing.B) {
	watch.step()
	for _, s := range steps {
		s(b)
	}
}

// benchmark runs the block as a benchmark function. A goroutine's first sleep
// allocates its timer, so that sleep is taken here, off the clock.
func (steps block) benchmark(b *testing.B) {
	b.StopTimer()
	watch.round(b)
	time.Sleep(time.Nanosecond)
	b.StartTimer()
	steps.run(b)
}

// sink makes every alloc op escape to the heap.
var sink []byte

func compileBlock(ops []op) (block, error) {
	var steps block
	for _, o := range ops {
		s, err := compile(o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.Op, err)
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func compile(o op) (step, error) {
	body, err := compileBlock(o.Body)
	if err != nil {
		return nil, err
	}
	switch o.Op {
	// Work.
	case "sleep":
		return func(*testing.B) { watch.sleep(o.Ns) }, nil
	case "sleep_per_n":
		return func(b *testing.B) { watch.sleep(o.Ns * time.Duration(b.N)) }, nil
	case "alloc":
		// Below 16 bytes the runtime packs several objects into one block.
		if o.Size < 16 || cap(slices.Grow([]byte(nil), o.Size)) != o.Size {
			return nil, fmt.Errorf("%d is not a size class of 16 bytes or more", o.Size)
		}
		return func(*testing.B) { sink = make([]byte, o.Size) }, nil

	// Control flow.
	case "for_n":
		return func(b *testing.B) {
			for i := 0; i < b.N; i++ {
				body.run(b)
			}
		}, nil
	case "loop":
		return func(b *testing.B) {
			for done := 0; b.Loop(); done++ {
				if o.stopsAt(done) {
					break
				}
				body.run(b)
			}
		}, nil
	case "run_parallel":
		worker := func(pb *testing.PB) {
			for done := 0; pb.Next(); done++ {
				if o.stopsAt(done) {
					break
				}
				watch.step()
				watch.sleep(o.Ns)
			}
		}
		return func(b *testing.B) {
			watch.parallel(b, o.BreakAfter != nil)
			b.RunParallel(worker)
		}, nil
	case "run":
		return func(b *testing.B) {
			watch.subBenchmark(b)
			ok := b.Run(o.Name, body.benchmark)
			if o.LogResult {
				b.Logf("run=%t", ok)
			}
		}, nil
	case "cleanup":
		return func(b *testing.B) { b.Cleanup(func() { body.run(b) }) }, nil
	case "if_n_at_least":
		return func(b *testing.B) {
			if b.N >= o.N {
				body.run(b)
			}
		}, nil
	case "on_visit":
		visits := 0
		return func(b *testing.B) {
			if visits++; visits == o.N {
				body.run(b)
			}
		}, nil

	// Timer and settings.
	case "start_timer":
		return (*testing.B).StartTimer, nil
	case "stop_timer":
		return (*testing.B).StopTimer, nil
	case "reset_timer":
		return (*testing.B).ResetTimer, nil
	case "report_allocs":
		return (*testing.B).ReportAllocs, nil
	case "set_bytes":
		return func(b *testing.B) { b.SetBytes(int64(o.N)) }, nil
	case "set_parallelism":
		return func(b *testing.B) { b.SetParallelism(o.P) }, nil
	case "metric":
		return func(b *testing.B) { b.ReportMetric(float64(o.Value), o.Unit) }, nil
	case "metric_elapsed":
		return func(b *testing.B) { b.ReportMetric(float64(b.Elapsed()), o.Unit) }, nil

	// Logs and verdicts.
	case "log":
		return func(b *testing.B) { b.Log(o.Text) }, nil
	case "log_n":
		return func(b *testing.B) { b.Logf("N=%d", b.N) }, nil
	case "log_name":
		return func(b *testing.B) { b.Logf("name=%s", b.Name()) }, nil
	case "log_procs":
		return func(b *testing.B) {
			watch.procs(b)
			b.Logf("procs=%d", runtime.GOMAXPROCS(0))
		}, nil
	case "error":
		return func(b *testing.B) { b.Error(o.Text) }, nil
	case "fatal":
		return func(b *testing.B) { b.Fatal(o.Text) }, nil
	case "skip":
		return func(b *testing.B) { b.Skip(o.Text) }, nil
	case "fail":
		return func(b *testing.B) { b.Fail() }, nil
	case "fail_now":
		return func(b *testing.B) { b.FailNow() }, nil
	case "skip_now":
		return func(b *testing.B) { b.SkipNow() }, nil
	}
	return nil, fmt.Errorf("unknown op")
}

// stopsAt reports whether a loop that has run its body done times breaks now.
func (o *op) stopsAt(done int) bool {
	return o.BreakAfter != nil && done == *o.BreakAfter
}
