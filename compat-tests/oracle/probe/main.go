// Command probe answers questions about Go's library. It reads a JSON array of
// questions on standard input and writes the array of answers. Its argument
// names the kind of question.
package main

import (
	"encoding/json"
	"log"
	"math"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"demofuncs"
)

func main() {
	kinds := map[string]func(){
		"duration": serve(duration),
		"pattern":  serve(pattern),
		"result":   serve(result),
		"convert":  serve(convert),
		"search":   serve(search),
	}
	if len(os.Args) != 2 || kinds[os.Args[1]] == nil {
		log.Fatal("usage: probe duration|pattern|result|convert|search")
	}
	kinds[os.Args[1]]()
}

func serve[Q, A any](answer func(Q) A) func() {
	return func() {
		var questions []Q
		if err := json.NewDecoder(os.Stdin).Decode(&questions); err != nil {
			log.Fatal(err)
		}
		answers := make([]A, len(questions))
		for i, question := range questions {
			answers[i] = answer(question)
		}
		if err := json.NewEncoder(os.Stdout).Encode(answers); err != nil {
			log.Fatal(err)
		}
	}
}

// duration gives nanoseconds, or nil for text that is no duration.
func duration(text string) *time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		return nil
	}
	return &d
}

// pattern gives the names that match, or nil for text that is no pattern.
func pattern(q struct {
	Pattern string
	Names   []string
}) []string {
	compiled, err := regexp.Compile(q.Pattern)
	if err != nil {
		return nil
	}
	matching := []string{}
	for _, name := range q.Names {
		if compiled.MatchString(name) {
			matching = append(matching, name)
		}
	}
	return matching
}

// result takes each metric as its bits, since JSON has no NaN.
func result(q struct {
	testing.BenchmarkResult
	Bits map[string]uint64
}) []any {
	r := q.BenchmarkResult
	r.Extra = map[string]float64{}
	for unit, bits := range q.Bits {
		r.Extra[unit] = math.Float64frombits(bits)
	}
	return []any{r.String(), r.MemString(), r.NsPerOp(), r.AllocsPerOp(), r.AllocedBytesPerOp()}
}

func convert(q struct{ Value, Base int }) []string {
	return []string{
		demofuncs.Int2StringFmt(q.Value),
		demofuncs.Int2StringFormat(q.Value),
		demofuncs.Int2StringItoa(q.Value),
		strconv.FormatInt(int64(q.Value), q.Base),
	}
}

// search looks in a list of integers, and in a list of JSON's scalar types.
func search(q struct {
	Value int
	List  []int
	Elem  any
	Mixed []any
}) []bool {
	return []bool{
		demofuncs.IsInList(q.Value, q.List),
		demofuncs.IsInListReflect(q.Value, q.List),
		demofuncs.IsInListReflect(int32(q.Value), q.List),
		demofuncs.IsInListReflect(q.Elem, q.Mixed),
	}
}
