package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// maxSteps keeps a random scenario to a fraction of a second.
const maxSteps = 20_000

// A screen sets a random scenario aside when it runs too long or reaches a
// deliberate difference. It sees only Go's run, so it cannot hide a mismatch
// by looking at what testing-b does.
type screen struct {
	steps   atomic.Int64
	results []*result
}

// watch is nil, and sets nothing aside, unless SCREEN is set.
var watch *screen

// A result is one *testing.B. Go makes a new one for each -count and -cpu.
type result struct {
	b           *testing.B
	rounds      int
	first       *result // the same benchmark's first result; nil if this is it
	failedEarly bool    // already failed when its second round began
}

// leaving is never unlocked, so that no worker exits while another writes its reason.
var leaving sync.Mutex

func setAside(reason string) {
	leaving.Lock()
	fmt.Fprint(os.Stderr, reason)
	os.Exit(exitSetAside)
}

func (s *screen) step() {
	if s != nil && s.steps.Add(1) > maxSteps {
		setAside("too long")
	}
}

// sleep is time.Sleep. Go's fake clock hangs once it passes the year 2262.
func (s *screen) sleep(d time.Duration) {
	if s != nil && int64(d) >= math.MaxInt64-time.Now().UnixNano()-int64(time.Second) {
		setAside("too long")
	}
	time.Sleep(d)
}

func (s *screen) find(b *testing.B) *result {
	r := &result{b: b}
	repeat := private(b, "parent").IsNil()
	for _, earlier := range s.results {
		if earlier.b == b {
			return earlier
		}
		if repeat && earlier.first == nil && earlier.b.Name() == b.Name() {
			r.first = earlier
		}
	}
	s.results = append(s.results, r)
	return r
}

func (r *result) inFirstRun() bool { return r.first == nil && r.rounds == 1 }

func (s *screen) round(b *testing.B) {
	if s == nil {
		return
	}
	r := s.find(b)
	if r.rounds++; r.rounds == 2 {
		r.failedEarly = b.Failed()
	}
	// The prediction multiplies these two, and may then add a fifth.
	goal, _ := time.ParseDuration(flagValue("benchtime"))
	if float64(goal)*float64(private(b, "previousN").Int())*1.2 >= math.MaxInt64 {
		setAside("prediction overflows")
	}
}

func (s *screen) subBenchmark(b *testing.B) {
	if s != nil && !s.find(b).inFirstRun() {
		setAside("Run after the first run")
	}
}

func (s *screen) procs(b *testing.B) {
	if s == nil || !s.find(b).inFirstRun() {
		return
	}
	first, _, _ := strings.Cut(flagValue("cpu"), ",")
	if first != "" && first != strconv.Itoa(runtime.GOMAXPROCS(0)) {
		setAside("first run under a -cpu list")
	}
}

// parallel lets RunParallel through only where the size of a batch cannot show.
func (s *screen) parallel(b *testing.B, breaks bool) {
	if s == nil || b.N == 0 {
		return
	}
	s.procs(b)
	previous := private(b, "previousDuration").Int()
	batched := previous > 0 && int64(100*time.Microsecond)*private(b, "previousN").Int()/previous > 1
	several := private(b, "parallelism").Int() > 1 || runtime.GOMAXPROCS(0) > 1
	if batched && (several || breaks) {
		setAside("RunParallel's batches")
	}
}

func (s *screen) verdicts(status int) {
	if s == nil {
		return
	}
	if status != 0 && flagValue("failfast") == "true" {
		setAside("-failfast")
	}
	for _, r := range s.results {
		repeat, failed := r.first != nil, r.b.Failed()
		if r.b.Skipped() && (repeat || r.rounds > 1 && !failed) {
			setAside("skip after the first run")
		}
		if repeat && failed && (r.rounds == 1 || r.failedEarly || !r.first.b.Failed()) {
			setAside("failure in a later repeat")
		}
	}
}

func private(b *testing.B, field string) reflect.Value {
	return reflect.ValueOf(b).Elem().FieldByName(field)
}

func flagValue(name string) string { return flag.Lookup("test." + name).Value.String() }
