#include "client/cli/io/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ftxui/dom/elements.hpp>
#include <ftxui/dom/table.hpp>
#include <ftxui/screen/screen.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/escape.h"

namespace pathseal::io {
namespace {

bool progress_is_drawn = false;
int output_error = 0;  // The errno of the first write that failed.

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool TakesEscapes(int descriptor) { return isatty(descriptor) == 1 && Variable("TERM") != "dumb"; }

void WriteToStderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void EraseProgress() {
  if (std::exchange(progress_is_drawn, false)) WriteToStderr("\r\x1b[K");
}

// The characters alone, a string per line. FTXUI's own output has CRLF and escapes.
std::vector<std::string> Draw(const ftxui::Element& element, int width, int height) {
  ftxui::Screen screen(width, height);
  ftxui::Render(screen, element);
  std::vector<std::string> lines(height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) lines[y] += screen.at(x, y).empty() ? " " : screen.at(x, y);
    lines[y].erase(lines[y].find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace

void Print(std::string_view text) {
  if (progress_is_drawn && OutputIsTerminal()) EraseProgress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) output_error = errno;
}

absl::Status FlushOutput() {
  if (std::fflush(stdout) != 0) output_error = errno;
  return output_error == 0 ? absl::OkStatus()
                           : absl::ErrnoToStatus(output_error, "cannot write to standard output");
}

void PrintAside(std::string_view text) {
  FlushOutput().IgnoreError();  // The next call reports it again.
  EraseProgress();
  WriteToStderr(text);
}

void Warn(std::string_view message) {
  PrintAside(absl::StrCat("pathseal: ", Printable(message), "\n"));
}

bool OutputIsTerminal() {
  static const bool is_terminal = isatty(STDOUT_FILENO) == 1;
  return is_terminal;
}

std::string Styled(Style style, std::string_view text) {
  static const bool wanted = TakesEscapes(STDOUT_FILENO) && Variable("NO_COLOR").empty();
  constexpr std::string_view kCodes[] = {"", "1", "2", "32", "31"};
  if (!wanted || style == Style::kPlain) return std::string(text);
  return absl::StrCat("\x1b[", kCodes[static_cast<int>(style)], "m", text, "\x1b[0m");
}

std::string Grouped(uint64_t number) {
  std::string text = absl::StrCat(number);
  for (int at = static_cast<int>(text.size()) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

std::string Counted(uint64_t number, std::string_view noun) {
  return absl::StrCat(Grouped(number), " ", noun, number == 1 ? "" : "s");
}

void PrintFigures(const std::vector<std::vector<std::string>>& rows) {
  std::vector<ftxui::Elements> cells;
  for (const auto& row : rows) {
    ftxui::Elements& line = cells.emplace_back();
    for (const std::string& cell : row) {
      const ftxui::Element padded = ftxui::text(absl::StrCat(" ", cell, " "));
      line.push_back(line.empty() ? padded : ftxui::align_right(padded));
    }
  }
  ftxui::Table table(std::move(cells));
  if (OutputIsTerminal()) {
    table.SelectAll().Border(ftxui::LIGHT);
    table.SelectRow(0).Border(ftxui::LIGHT);
  }
  const ftxui::Element element = table.Render();
  element->ComputeRequirement();
  const ftxui::Requirement size = element->requirement();
  for (const std::string& line : Draw(element, size.min_x, size.min_y)) {
    Print(absl::StrCat(OutputIsTerminal() ? "   " : "  ", line, "\n"));
  }
}

Progress::Progress(std::string label, std::string noun)
    : label_(std::move(label)),
      noun_(std::move(noun)),
      is_on_terminal_(TakesEscapes(STDERR_FILENO)),
      interval_(is_on_terminal_ ? 100 : 5000),
      next_draw_(std::chrono::steady_clock::now() + interval_) {}

Progress::~Progress() { EraseProgress(); }

void Progress::Update(uint64_t count, std::optional<double> fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  if (!is_on_terminal_) interval_ = std::min(2 * interval_, std::chrono::milliseconds(60'000));
  next_draw_ = now + interval_;
  if (!is_on_terminal_) {
    return Warn(absl::StrCat(absl::StripAsciiWhitespace(label_), ": ", Counted(count, noun_),
                             fraction ? absl::StrFormat(", %.0f%%", 100 * *fraction) : ""));
  }

  ftxui::Elements parts = {ftxui::text(label_ + " ")};
  if (fraction) {
    parts.push_back(ftxui::text("▕"));
    parts.push_back(ftxui::gauge(static_cast<float>(*fraction)) | ftxui::flex);
    parts.push_back(ftxui::text(absl::StrFormat("▏%3.0f%% ", 100 * *fraction)));
  }
  parts.push_back(ftxui::text(absl::StrFormat("%22s", Counted(count, noun_))));
  winsize window{};
  const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1;
  const int width = std::min(has_width ? window.ws_col : 80, 80) - 1;
  WriteToStderr(absl::StrCat("\r", Draw(ftxui::hbox(std::move(parts)), width, 1)[0], "\x1b[K"));
  progress_is_drawn = true;
}

}  // namespace pathseal::io
