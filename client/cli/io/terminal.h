// Standard output and standard error: plain text in a pipe, colour and progress on a terminal.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace pathseal::io {

// Writes to standard output as it is. FlushOutput reports a failure.
void Print(std::string_view text);
absl::Status FlushOutput();

// Writes to standard error, after all that was printed.
void PrintAside(std::string_view text);

// Writes "pathseal: message" to standard error, as one printable line.
void Warn(std::string_view message);

bool OutputIsTerminal();

enum class Style { kPlain, kBold, kDim, kGood, kBad };

// `text` in that style, if standard output is a terminal and NO_COLOR is unset.
std::string Styled(Style style, std::string_view text);

// 1234567 as "1,234,567".
std::string Grouped(uint64_t number);

// "1 route" or "2,000 routes".
std::string Counted(uint64_t number, std::string_view noun);

// Prints a small table of figures, indented and, on a terminal, framed. The first row and the
// first column are its headings.
void PrintFigures(const std::vector<std::vector<std::string>>& rows);

// On standard error. On a terminal it is one line that vanishes when the work is done. Elsewhere it
// is a line after 5 seconds, and then ever fewer, down to one a minute.
class Progress {
 public:
  // `noun` is what is counted.
  Progress(std::string label, std::string noun);
  Progress(const Progress&) = delete;
  ~Progress();

  // Draws at most ten times a second. Without a fraction there is no bar.
  void Update(uint64_t count, std::optional<double> fraction);

 private:
  std::string label_;
  std::string noun_;
  const bool is_on_terminal_;
  std::chrono::milliseconds interval_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace pathseal::io
