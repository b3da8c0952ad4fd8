package translate

import "cmp"

// compareNames orders names with the numbers in them by value, so that n2 comes before n10.
func compareNames(a, b string) int {
	for a != "" && b != "" {
		i := leadingDigits(a)
		k := leadingDigits(b)
		// Unless both names go on with a number, one character is compared. Of two numbers, the shorter is the lower.
		if i == 0 || k == 0 {
			i = 1
			k = 1
		}
		if order := cmp.Or(cmp.Compare(i, k), cmp.Compare(a[:i], b[:k])); order != 0 {
			return order
		}
		a = a[i:]
		b = b[k:]
	}
	return cmp.Compare(a, b)
}

func leadingDigits(s string) int {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}
