// What our programs' command lines share: checks of values, and completion.
#pragma once

#include <CLI/CLI.hpp>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace pathseal {

// An empty value, as from an unset shell variable, must not pass for an absent option.
inline std::string RefuseEmpty(const std::string& value) {
  return value.empty() ? "it is empty" : "";
}

// Decimal only: CLI11 would read 010 as 8.
inline CLI::Validator Between(uint32_t low, uint32_t high) {
  const auto rewrite = [=](std::string& text) {
    uint32_t number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < low || number > high) {
      return absl::StrCat("must be a whole number from ", low, " to ", high);
    }
    text = absl::StrCat(number);
    return std::string();
  };
  return {rewrite, ""};
}

// CLI11 would take the next word for the value of `--name=`, as from an unset shell variable.
inline void ParseWords(CLI::App& app, int argc, char** argv) {
  std::vector<std::string> words;
  bool options_have_ended = false;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    options_have_ended |= word == "--";
    const bool is_empty =
        !options_have_ended && word.starts_with("--") && word.find('=') == word.size() - 1;
    words.emplace_back(word.substr(0, word.size() - is_empty));
    if (is_empty) words.emplace_back();
  }
  app.parse(std::vector(words.rbegin(), words.rend()));
}

// The shells' scripts ask this, so that they need no copy of the grammar.
// For `PROGRAM --complete WORD...`: the commands or flags that begin with the last word, one on
// each line. Where a value belongs there are none. Nullopt for any other command line.
inline std::optional<std::string> Complete(const CLI::App& program, int argc, char** argv) {
  if (argc < 3 || std::string_view(argv[1]) != "--complete") return std::nullopt;
  const CLI::App* app = &program;
  for (int i = 2; i < argc - 1; ++i) {
    const std::string word = argv[i];
    const CLI::Option* option = word.starts_with('-') ? app->get_option_no_throw(word) : nullptr;
    if (option != nullptr && option->get_expected_min() > 0 && ++i == argc - 1) return "";
    for (const CLI::App* command : app->get_subcommands({})) {
      if (command->get_name() == word) app = command;
    }
  }
  const std::string_view start = argv[argc - 1];
  std::string offers;
  const auto offer = [&](const std::string& word) {
    if (word.starts_with(start)) offers += word + "\n";
  };
  for (const CLI::App* command : app->get_subcommands({})) offer(command->get_name());
  if (!start.starts_with('-')) return offers;
  for (const CLI::Option* option : app->get_options()) {
    for (const std::string& name : option->get_lnames()) offer("--" + name);
  }
  return offers;
}

// For a daemon, which has flags and no commands.
inline void ConfigureDaemonHelp(CLI::App& app, const std::string& examples,
                                std::string_view version) {
  app.footer(examples);
  app.get_formatter()->enable_footer_formatting(false);
  app.failure_message([name = app.get_name()](const CLI::App*, const CLI::Error& error) {
    return absl::StrCat(name, ": ", error.what(), "\nSee ", name, " --help.\n");
  });
  app.set_version_flag("--version", absl::StrCat(app.get_name(), " ", version),
                       "Print the version");
}

// The status to exit with, if the command line asked only for text, or was wrong.
inline std::optional<int> ParseOrExit(CLI::App& app, int argc, char** argv) {
  constexpr int kUsageError = 2;
  if (const auto offers = Complete(app, argc, argv)) {
    std::cout << *offers;
    return 0;
  }
  try {
    ParseWords(app, argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  return std::nullopt;
}

}  // namespace pathseal
