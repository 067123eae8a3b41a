package match

import (
	"strconv"
	"strings"
)

// appendDecimal appends the one spelling shared by all JSON numbers of equal
// value: the significant digits and a power of ten, so "-1.50" gives "-15e-1".
// Its cost follows the length of the literal, not the size of the number. It
// reports false for an exponent beyond about 2e18.
func appendDecimal(dst []byte, number string) ([]byte, bool) {
	mantissa, power := number, "0"
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		mantissa, power = number[:i], number[i+1:]
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")

	fraction = strings.TrimRight(fraction, "0")
	shift := -len(fraction)
	if fraction == "" {
		trimmed := strings.TrimRight(whole, "0")
		whole, shift = trimmed, len(whole)-len(trimmed)
	} else if whole == "0" {
		whole, fraction = "", strings.TrimLeft(fraction, "0")
	}
	if whole == "" && fraction == "" {
		return append(dst, '0'), true
	}

	exponent, err := strconv.ParseInt(power, 10, 62) // leaves room to add the shift
	if err != nil {
		return dst, false
	}
	if negative {
		dst = append(dst, '-')
	}
	dst = append(append(append(dst, whole...), fraction...), 'e')
	return strconv.AppendInt(dst, exponent+int64(shift), 10), true
}
