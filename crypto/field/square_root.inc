// Square roots modulo p, by Tonelli and Shanks. With p - 1 = odd * 2^kTwos, that is one power if
// kTwos is 1. It is 2 on secp224k1, and 96 on P-224.

constexpr size_t kTwos = TrailingZeros(Difference(Parameters::kP, {1}));
constexpr Integer kOddPart = ShiftRight(Parameters::kP, kTwos);

inline Fp SquaredTimes(Fp a, size_t times) {
  for (size_t i = 0; i < times; ++i) a = Square(a);
  return a;
}

// By windows, since these exponents are nearly all ones.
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

// An element of order 2^kTwos: the odd power of any number that is not a square.
inline Fp RootOfUnityVartime() {
  for (uint64_t small = 2;; ++small) {
    const Fp root = PowerVartime(Enter<Fp>(Splat(Integer{small})), kOddPart);
    if (!IsOneVartime(SquaredTimes(root, kTwos - 1))) return root;
  }
}

// A square root of `a` if it has one. All lanes must be equal.
inline Fp SquareRootCandidateVartime(const Fp& a) {
  const Fp power = PowerVartime(a, ShiftRight(kOddPart, 1));
  Fp root = power * a;
  if constexpr (kTwos == 1) return root;

  // root^2 = a * error throughout. Each step at least halves the order of the error.
  static const Fp kRootOfUnity = RootOfUnityVartime();
  Fp error = power * root, unity = kRootOfUnity;
  for (size_t unity_order = kTwos;;) {
    size_t order = 0;  // Both are logarithms.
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
