// Command oracle plays a JSON scenario through Go's benchmark harness.
//
// The environment variable SCENARIO names the file. Built with -tags=faketime,
// the clock moves only when the scenario sleeps, so the transcript repeats.
// If SCREEN is set, a scenario that testing-b need not match is set aside.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
)

// These differ from every status the harness itself uses.
const (
	exitBadScenario = 64
	exitSetAside    = 65
)

type scenario struct {
	Note       string   `json:"note"`
	Args       []string `json:"args"`
	Benchmarks []struct {
		Name string `json:"name"`
		Body []op   `json:"body"`
	} `json:"benchmarks"`
}

func main() {
	flags, benchmarks, err := load(os.Getenv("SCENARIO"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "oracle:", err)
		os.Exit(exitBadScenario)
	}
	os.Args = append(append([]string{"oracle"}, flags...), os.Args[1:]...)
	quietRuntime()
	if os.Getenv("SCREEN") != "" {
		watch = &screen{}
	}
	status := testing.MainStart(&host{}, nil, benchmarks, nil, nil).Run()
	watch.verdicts(status)
	os.Exit(status)
}

func load(path string) ([]string, []testing.InternalBenchmark, error) {
	if path == "" {
		return nil, nil, errors.New("SCENARIO is not set")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()

	var s scenario
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return nil, nil, err
	}

	var flags []string
	for _, arg := range s.Args {
		rest, ok := strings.CutPrefix(arg, "-")
		if !ok {
			return nil, nil, fmt.Errorf("argument %q is not -name or -name=value", arg)
		}
		flags = append(flags, "-test."+rest)
	}

	var benchmarks []testing.InternalBenchmark
	for _, entry := range s.Benchmarks {
		body, err := compileBlock(entry.Body)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", entry.Name, err)
		}
		benchmarks = append(benchmarks, testing.InternalBenchmark{Name: entry.Name, F: body.benchmark})
	}
	return flags, benchmarks, nil
}

// quietRuntime keeps the runtime's own allocations out of B/op. A collection
// and a new thread both allocate, and the harness counts the whole process.
func quietRuntime() {
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(256 << 20)

	const spareThreads = 8
	var pinned, released sync.WaitGroup
	pinned.Add(spareThreads)
	for range spareThreads {
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			pinned.Done()
			pinned.Wait()
		})
	}
	released.Wait()
}
