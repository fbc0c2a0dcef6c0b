// Sparse signed digits of a public scalar, in one lane.

// Least significant first. A digit is zero or odd, and stands for entry |digit|/2 of a table.
using Digits = std::vector<int8_t>;
using DigitSpan = std::span<const int8_t>;

// The width-w NAF: at most one digit in w is not zero.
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
