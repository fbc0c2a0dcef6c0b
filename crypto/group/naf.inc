// Sparse signed digits of a public scalar, in one lane.
//
// Needs: words.inc with one lane, and kOrderBits (split.inc).
// Defines: Digits, DigitSpan and NafVartime.

// Least significant first. A digit is zero or odd, and stands for entry |digit|/2 of a table.
using Digits = std::vector<int8_t>;
using DigitSpan = std::span<const int8_t>;

// The non-adjacent form (NAF) of a k below 2^bits: k is the sum of digit[i] * 2^i. Of any `width`
// digits in a row at most one is not zero, and its magnitude is below 2^(width - 1). Leaks k.
inline Digits NafVartime(const Words& k, size_t width, size_t bits = kOrderBits) {
  Digits digits(bits + 1);
  int carry = 0;
  for (size_t bit = 0; bit < digits.size(); ++bit) {
    const int window = static_cast<int>(BitsAt(k, bit, width)) + carry;
    if (window % 2 == 0) continue;
    carry = window >> (width - 1);
    digits[bit] = static_cast<int8_t>(window - (carry << width));
    bit += width - 1;
  }
  return digits;
}
