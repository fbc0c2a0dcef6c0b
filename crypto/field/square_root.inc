// Square roots modulo p, by Tonelli and Shanks, for public values only. Write p - 1 = kOddPart *
// 2^kTwos. If kTwos is 1, the root is one exponentiation. It is 2 on secp224k1 and 96 on P-224,
// where a loop then corrects the result.
//
// Needs: a PrimeField Fp, and field.inc.
// Defines: SquareRootCandidateVartime, and its helpers SquaredTimes, PowerVartime, IsOneVartime and
//   RootOfUnityVartime.

constexpr size_t kTwos = TrailingZeros(Difference(Parameters::kP, {1}));
constexpr Integer kOddPart = ShiftRight(Parameters::kP, kTwos);

inline Fp SquaredTimes(Fp a, size_t times) {
  for (size_t i = 0; i < times; ++i) a = Square(a);
  return a;
}

// a^exponent, four bits at a time. These exponents are nearly all ones, so bit by bit would
// multiply at almost every step.
inline Fp PowerVartime(const Fp& a, const Integer& exponent) {
  constexpr size_t kWindow = 4;
  std::vector<Fp> powers(1 << kWindow, One<Fp>());
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * a;
  Fp power = One<Fp>();
  for (size_t i = (BitLengthVartime(exponent) + kWindow - 1) / kWindow; i-- > 0;)
    power = SquaredTimes(power, kWindow) * powers[crypto::BitsAt(exponent, kWindow * i, kWindow)];
  return power;
}

inline bool IsOneVartime(const Fp& a) { return AnyVartime(IsZero(a - One<Fp>())); }

// An element of order 2^kTwos: any number that is not a square, to the power kOddPart.
inline Fp RootOfUnityVartime() {
  for (uint64_t small = 2;; ++small) {
    const Fp root = PowerVartime(Enter<Fp>(Splat(Integer{small})), kOddPart);
    if (!IsOneVartime(SquaredTimes(root, kTwos - 1))) return root;
  }
}

// A square root of `a` if it has one, and otherwise some other value: the caller must check. All
// lanes must be equal.
inline Fp SquareRootCandidateVartime(const Fp& a) {
  const Fp power = PowerVartime(a, ShiftRight(kOddPart, 1));
  Fp root = power * a;
  if constexpr (kTwos == 1) return root;

  // root^2 = a * error throughout. Each step at least halves the order of the error.
  static const Fp kRootOfUnity = RootOfUnityVartime();
  Fp error = power * root, unity = kRootOfUnity;
  for (size_t unity_order = kTwos;;) {
    size_t order = 0;  // `error` has order 2^order, and `unity` 2^unity_order.
    for (Fp probe = error; order < unity_order && !IsOneVartime(probe); ++order)
      probe = Square(probe);
    if (order == 0 || order == unity_order) return root;
    const Fp step = SquaredTimes(unity, unity_order - order - 1);
    root = root * step;
    unity = Square(step);
    error = error * unity;
    unity_order = order;
  }
}
