// The generator's tables for public scalars. A narrow one is built on first use. A wide one saves
// some additions more, but takes tens of milliseconds and megabytes, so it must be earned.
//
// Needs: tables.inc and table_walk.inc.
// Defines: GeneratorTable.

class GeneratorTable {
 public:
  // The best that there is, for so many more verifications. Thread-safe.
  static const GeneratorTable& For(size_t uses) {
    // Never freed, since other threads may still verify while the process exits.
    static const GeneratorTable* const narrow = new GeneratorTable(kGeneratorLayout);
    static std::atomic<const GeneratorTable*> best = narrow;
    static std::atomic<size_t> batched = 0;
    if (best.load()->shape.window == kWideWindow || uses < kLeastBatch) return *best;
    // Only the call that crosses the line waits for the building.
    const size_t before = batched.fetch_add(uses);
    if (before < kUsesToEarn && before + uses >= kUsesToEarn)
      best = new GeneratorTable({kWideWindow});
    return *best;
  }

  void AddStepsVartime(const Words& u, std::vector<Step>& steps) const {
    Rows tables;
    tables.fill(static_cast<const uint64_t*>(pages_.data()));
    AppendStepsVartime(u, tables, shape, steps);
  }

  const TableShape shape;

 private:
  static constexpr size_t kUsesToEarn = 1 << 17;
  static constexpr size_t kLeastBatch = 16;  // A lone call is never held up.
  static constexpr int kWideWindow = [] {
    int window = 16;
    while (ShapeOf({window}).words() * sizeof(uint64_t) > 32 << 20) --window;
    return window;
  }();
  static_assert(kWideWindow >= kGeneratorLayout.window);

  explicit GeneratorTable(TableLayout layout)
      : shape(ShapeOf(layout)), pages_(Pages::Huge(shape.words() * sizeof(uint64_t))) {
    const TableJob job = {&kGenerator, static_cast<uint64_t*>(pages_.data())};
    BuildTables(shape, Spacing::kOdd, {&job, 1});
  }

  const Pages pages_;
};
