package demofuncs

import "testing"

// Inputs and results are package variables, so that the compiler can neither
// fold the calls nor drop them.
var (
	number = 73847363
	last   = 999
	list   = ascending(last + 1)

	found bool
	text  string
)

func ascending(length int) []int {
	items := make([]int, length)
	for i := range items {
		items[i] = i
	}
	return items
}

func BenchmarkIsInListNormal(b *testing.B) {
	for i := 0; i < b.N; i++ {
		found = IsInList(last, list)
	}
}

func BenchmarkIsInListReflect(b *testing.B) {
	for i := 0; i < b.N; i++ {
		found = IsInListReflect(last, list)
	}
}

func BenchmarkInt2StringFmt(b *testing.B) {
	for i := 0; i < b.N; i++ {
		text = Int2StringFmt(number)
	}
}

func BenchmarkInt2StringItoa(b *testing.B) {
	for i := 0; i < b.N; i++ {
		text = Int2StringItoa(number)
	}
}

func BenchmarkInt2StringFormat(b *testing.B) {
	for i := 0; i < b.N; i++ {
		text = Int2StringFormat(number)
	}
}
