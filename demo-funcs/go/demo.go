// Package demofuncs holds the Go twins of the Rust demo functions.
package demofuncs

import (
	"fmt"
	"reflect"
	"strconv"
)

// IsInList reports whether list holds value.
func IsInList(value int, list []int) bool {
	for _, item := range list {
		if item == value {
			return true
		}
	}
	return false
}

// IsInListReflect reports whether list, a slice of any type, holds elem.
func IsInListReflect(elem, list any) bool {
	items := reflect.ValueOf(list)
	for i := 0; i < items.Len(); i++ {
		if items.Index(i).Interface() == elem {
			return true
		}
	}
	return false
}

// Int2StringFmt converts through the general formatting machinery.
func Int2StringFmt(value int) string { return fmt.Sprintf("%d", value) }

// Int2StringFormat converts with strconv.FormatInt.
func Int2StringFormat(value int) string { return strconv.FormatInt(int64(value), 10) }

// Int2StringItoa converts with strconv.Itoa.
func Int2StringItoa(value int) string { return strconv.Itoa(value) }
