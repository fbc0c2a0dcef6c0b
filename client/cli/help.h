// The layout of `pathseal --help`, and of each command's.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace pathseal::cli {

// Options in this group are listed last, apart from a command's own.
inline constexpr char kCommonGroup[] = "common";

// CLI11's own layout buries an option's help under its exclusions and validators.
inline std::string Help(const CLI::App* app, const std::string& name, CLI::AppFormatMode) {
  std::string usage = name + " [OPTIONS]", commands, arguments, options, common;
  const auto line = [](std::string_view left, std::string_view right) {
    return absl::StrFormat("  %-24s  %s\n", left, right);
  };
  for (const CLI::App* command : app->get_subcommands({})) {
    commands += line(command->get_name(), command->get_description());
  }
  for (const CLI::Option* option : app->get_options()) {
    std::string help = option->get_description();
    if (!option->get_default_str().empty())
      help += "; " + option->get_default_str() + " by default";
    if (option->get_positional()) {
      const std::string word = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
      usage += option->get_required() ? " " + word : " [" + word + "]";
      arguments += line(word, help);
      continue;
    }
    std::string left = absl::StrReplaceAll(option->get_name(false, true), {{",", ", "}});
    if (option->get_expected_min() > 0) left += " " + option->get_type_name();
    if (option->get_required()) help += " (required)";
    (option->get_group() == kCommonGroup ? common : options) += line(left, help);
  }
  const auto section = [](std::string_view title, std::string_view lines) {
    return lines.empty() ? "" : absl::StrCat("\n", title, ":\n", lines);
  };
  return absl::StrCat(app->get_description(), "\n\nUsage: ", usage,
                      commands.empty() ? "" : " COMMAND", "\n", section("Commands", commands),
                      section("Arguments", arguments), section("Options", options),
                      section("Common options", common), "\n", app->get_footer(), "\n");
}

}  // namespace pathseal::cli
