#include "client/cli/io/routes.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/status.h"
#include "bgpsec/update.h"
#include "client/cli/io/hex_updates.h"
#include "client/cli/io/input.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/io/session_line.h"
#include "client/cli/io/terminal.h"

namespace pathseal::io {
namespace {

class Walk {
 public:
  Walk(const RouteFiles& files, const std::string& label,
       absl::FunctionRef<absl::Status(const FoundRoute&)> visit)
      : files_(files), visit_(visit), progress_(label, "route") {}

  absl::StatusOr<uint64_t> Run() {
    for (const std::string& path : files_.paths) {
      ASSIGN_OR_RETURN(Input input, Input::Open(path));
      input.Decompress();
      const std::string_view start = input.Peek(16).value_or("");
      if (start.size() == 16 && std::ranges::count(start, '\xff') == 16) {
        RETURN_IF_ERROR(ReadUpdates(input, /*is_hex=*/false));
      } else if (start.size() >= 12 && bgpsec::mrt::LooksLikeMrt(AsBytes(start))) {
        RETURN_IF_ERROR(ReadMrt(input));
      } else {
        input.DecodeText();
        RETURN_IF_ERROR(ReadUpdates(input, /*is_hex=*/true));
      }
      RETURN_IF_ERROR(CheckInterrupt());
      ++files_done_;
    }
    return damage_;
  }

 private:
  absl::Status ReadMrt(Input& input) {
    bgpsec::mrt::Reader reader([&](std::span<uint8_t> buffer) -> absl::StatusOr<size_t> {
      ASSIGN_OR_RETURN(const std::string_view bytes,
                       input.Peek(std::min<size_t>(buffer.size(), 64 << 10)));
      std::ranges::copy(AsBytes(bytes), buffer.begin());
      input.Skip(bytes.size());
      return bytes.size();
    });
    while (true) {
      const absl::StatusOr<const bgpsec::mrt::Entry*> entry = reader.Next();
      if (!entry.ok()) {
        Report(input.name(), entry.status());
      } else if (*entry == nullptr) {
        break;
      } else {
        RETURN_IF_ERROR(Visit(input, {.entry = *entry, .route = (*entry)->route}));
      }
    }
    if (reader.unsupported_records() > 0) {
      Warn(absl::StrCat(input.name(), ": passed over ",
                        Counted(reader.unsupported_records(), "record"),
                        " of another MRT type or address family"));
    }
    return absl::OkStatus();
  }

  absl::Status ReadUpdates(Input& input, bool is_hex) {
    const uint64_t before = routes_ + damage_;
    const bool is_text = input.Peek(1024).value_or("").find('\0') == std::string_view::npos;
    HexUpdateParser parser;
    named_.reset();
    for (bool more = !is_hex || is_text; more;) {
      more = is_hex ? FeedLine(input, parser) : FeedBytes(input, parser);
      if (!more) parser.EndBlock();
      while (const std::optional<HexUpdateParser::Found> found = parser.Take()) {
        FoundRoute route{.file = input.name(), .line = found->line};
        if (!found->update.ok()) {
          Report(route.Place(), found->update.status());
          continue;
        }
        route.route = {.update = AsBytes(*found->update), .add_path = files_.add_path};
        if (named_) {
          route.route.session = named_->session;
          route.route.add_path = named_->add_path;
        }
        RETURN_IF_ERROR(Visit(input, route));
      }
    }
    if (routes_ + damage_ == before) {
      Report(input.name(), BadInput("found no BGP UPDATE; expected hex, or an MRT dump that is "
                                    "plain or compressed by gzip or bzip2"));
    }
    return absl::OkStatus();
  }

  // These two return false at the end.
  bool FeedLine(Input& input, HexUpdateParser& parser) {
    const auto line = input.ReadLine();
    if (!line.ok()) {
      Report(FoundRoute{.file = input.name(), .line = input.line_number()}.Place(), line.status());
    } else if (*line && SessionLine::Starts(**line)) {
      const absl::StatusOr<SessionLine> named = SessionLine::Parse(**line);
      named_ = named.ok() ? std::optional(*named) : std::nullopt;
      if (!named.ok())
        Report(FoundRoute{.file = input.name(), .line = input.line_number()}.Place(),
               named.status());
    } else if (*line) {
      parser.AddLine(input.line_number(), **line);
    }
    return !line.ok() || line->has_value();
  }

  bool FeedBytes(Input& input, HexUpdateParser& parser) {
    const absl::StatusOr<std::string_view> bytes = input.Peek(4096);
    if (!bytes.ok()) Report(input.name(), bytes.status());
    if (!bytes.ok() || bytes->empty()) return false;
    parser.AddBytes(0, *bytes);
    input.Skip(bytes->size());
    return true;
  }

  absl::Status Visit(const Input& input, FoundRoute route) {
    if (++routes_ % 256 == 0) {
      std::optional<double> fraction = input.fraction();
      if (fraction) fraction = (files_done_ + *fraction) / static_cast<double>(files_.paths.size());
      progress_.Update(routes_, fraction);
    }
    route.file = input.name();
    return visit_(route);
  }

  void Report(std::string_view place, const absl::Status& damage) {
    ++damage_;
    if (!absl::IsCancelled(damage)) Warn(At(place, damage).message());
  }

  const RouteFiles& files_;
  const absl::FunctionRef<absl::Status(const FoundRoute&)> visit_;
  Progress progress_;
  std::optional<SessionLine> named_;  // By the latest such line of this file.
  uint32_t files_done_ = 0;
  uint64_t routes_ = 0;
  uint64_t damage_ = 0;
};

}  // namespace

std::string FoundRoute::Place() const {
  if (entry != nullptr) return absl::StrCat(file, ", offset ", entry->offset);
  return line == 0 ? std::string(file) : absl::StrCat(file, ", line ", line);
}

std::optional<bgpsec::Prefix> FoundRoute::Prefix() const {
  return entry != nullptr ? entry->prefix : bgpsec::ParseRoute(route).prefix;
}

absl::StatusOr<bgpsec::AsPath> FoundRoute::AsPath() const {
  if (entry != nullptr) return entry->GetAsPath();
  ASSIGN_OR_RETURN(const bgpsec::Update update, bgpsec::ParseUpdate(route.update));
  return bgpsec::mrt::Entry{.attributes = update.attributes}.GetAsPath();
}

absl::StatusOr<uint64_t> ForEachRoute(const RouteFiles& files, const std::string& progress_label,
                                      absl::FunctionRef<absl::Status(const FoundRoute&)> visit) {
  // A misspelt name should not surface an hour into the job.
  for (const std::string& path : files.paths) {
    if (path != "-" && access(path.c_str(), R_OK) != 0) {
      return absl::ErrnoToStatus(errno, "cannot open " + path);
    }
  }
  return Walk(files, progress_label, visit).Run();
}

}  // namespace pathseal::io
