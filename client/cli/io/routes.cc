#include "client/cli/io/routes.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/status.h"
#include "bgpsec/capture/sessions.h"
#include "bgpsec/mrt/reader.h"
#include "bgpsec/update.h"
#include "client/cli/io/hex_updates.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/io/pcap.h"
#include "client/cli/io/session_line.h"
#include "client/cli/io/terminal.h"

namespace pathseal::io {
namespace {

// What the walks through one job's files share.
struct Walks {
  const RouteVisitor& visitor;
  const std::optional<bool> add_path;
  const size_t files;
  Progress progress{visitor.progress_label, "route"};
  size_t files_done = 0;
  uint64_t routes = 0, damage = 0;
};

// Through one file.
class Walk {
 public:
  Walk(Walks& all, Input input)
      : all_(all),
        input_(std::move(input)),
        sessions_(
            {[this](const auto& entry, bool has_prefix) {
               Visit({.entry = &entry, .has_prefix = has_prefix, .route = entry.route});
             },
             [this](std::string_view what) { ReportLoss(what); },
             [this](std::string_view what) { Warn(absl::StrCat(input_.name(), ": ", what)); }},
            all.add_path, {all.visitor.local_as, all.visitor.peer_as}) {}

  absl::Status Run() {
    const uint64_t before = all_.routes + all_.damage;
    input_.Decompress();
    const std::string_view start = input_.PeekAtLeast(16).value_or("");
    std::string_view emptiness = "found no BGP UPDATE; expected hex, an MRT dump or a capture";
    if (const absl::Status other = RefuseOtherFormats(start); !other.ok()) {
      Report(input_.name(), other);
    } else if (start.size() >= 16 && std::ranges::count(start.substr(0, 16), '\xff') == 16) {
      ReadUpdates(/*is_hex=*/false);
    } else if (LooksLikePcap(start)) {
      ReadPcap();
      emptiness = "the capture has no BGP UPDATE that announces a route";
    } else if (start.size() >= 12 && bgpsec::mrt::LooksLikeMrt(AsBytes(start))) {
      ReadMrt();
      emptiness = "";  // A collector's file of a quiet quarter of an hour.
    } else {
      input_.DecodeText();
      ReadUpdates(/*is_hex=*/true);
    }
    sessions_.End();
    RETURN_IF_ERROR(stop_);
    const bool is_empty = all_.routes + all_.damage == before;
    const bgpsec::mrt::Remarks remarks = mrt_remarks_.value_or(sessions_.remarks());
    Tell(remarks, is_empty);
    if (is_empty && !emptiness.empty() && remarks.withdrawals + sessions_.sent_routes() == 0)
      Report(input_.name(), BadInput(emptiness));
    return CheckInterrupt();
  }

 private:
  static constexpr uint64_t kMostLossesShown = 20;

  void ReadMrt() {
    const auto read = [&](std::span<uint8_t> buffer) -> absl::StatusOr<size_t> {
      ASSIGN_OR_RETURN(const std::string_view bytes, input_.PeekAtLeast(1));
      const size_t size = bytes.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
      input_.Skip(size);
      return size;
    };
    bgpsec::mrt::Reader reader(read, all_.add_path);
    while (stop_.ok()) {
      const absl::StatusOr<const bgpsec::mrt::Entry*> entry = reader.Next();
      if (entry.ok() && *entry == nullptr) break;
      entry.ok() ? Visit({.entry = *entry, .route = (*entry)->route})
                 : Report(input_.name(), entry.status());
    }
    mrt_remarks_ = reader.remarks();
  }

  void ReadPcap() {
    const absl::Status status =
        ForEachPacket(input_, [&](ByteView bytes, const auto& packet, uint32_t time) {
          ++here_.packet;
          if (packet.segment) {
            sessions_.Add(*packet.segment, time);
          } else if (!packet.is_icmp && bgpsec::capture::HoldsUpdate(bytes)) {
            ReportLoss(
                "an UPDATE is in a tunnel or an IP fragment, which is not read; capture inside the "
                "tunnel");
          }
          return stop_.ok();
        });
    if (!status.ok()) Report(Place(), status);
  }

  void ReadUpdates(bool is_hex) {
    const bool is_text =
        !absl::StrContains(input_.PeekAtLeast(1).value_or("").substr(0, 1024), '\0');
    HexUpdateParser parser;
    for (bool more = !is_hex || is_text; more && stop_.ok();) {
      more = is_hex ? FeedLine(parser) : FeedBytes(parser);
      if (!more) parser.End();
      while (const std::optional<HexUpdateParser::Found> found = parser.Take()) {
        here_.line = found->line;
        if (!found->bytes.ok()) {
          Report(Place(), found->bytes.status());
        } else if (found->is_packet) {
          const auto packet = bgpsec::capture::ParsePacketOfAnyLink(AsBytes(*found->bytes));
          if (packet.segment) sessions_.Add(*packet.segment, 0);
        } else {
          Visit({.route = {.update = AsBytes(*found->bytes),
                           .add_path = named_ ? named_->add_path : all_.add_path.value_or(false),
                           .session = named_ ? std::optional(named_->session) : std::nullopt}});
        }
      }
    }
  }

  // These two return false at the end.
  bool FeedLine(HexUpdateParser& parser) {
    const auto line = input_.ReadLine();
    absl::Status status = line.status();
    if (line.ok() && *line && SessionLine::Starts(**line)) {
      const absl::StatusOr<SessionLine> named = SessionLine::Parse(**line);
      named_ = named.ok() ? std::optional(*named) : std::nullopt;
      status = named.status();
    } else if (line.ok() && *line) {
      parser.AddLine(input_.line_number(), **line);
    }
    if (!status.ok())
      Report(FoundRoute{.file = input_.name(), .line = input_.line_number()}.Place(), status);
    return !line.ok() || line->has_value();
  }

  bool FeedBytes(HexUpdateParser& parser) {
    const absl::StatusOr<std::string_view> bytes = input_.PeekAtLeast(1);
    if (!bytes.ok()) Report(input_.name(), bytes.status());
    if (!bytes.ok() || bytes->empty()) return false;
    parser.AddBytes(0, *bytes);
    input_.Skip(bytes->size());
    return true;
  }

  void Visit(FoundRoute route) {
    if (!stop_.ok()) return;
    if (++all_.routes % 256 == 0) {
      std::optional<double> fraction = input_.fraction();
      if (fraction) fraction = (all_.files_done + *fraction) / static_cast<double>(all_.files);
      all_.progress.Update(all_.routes, fraction);
    }
    route.file = input_.name();
    route.line = here_.line;
    route.packet = here_.packet;
    stop_ = all_.visitor.visit(route);
  }

  std::string Place() const {
    return FoundRoute{.file = input_.name(), .line = here_.line, .packet = here_.packet}.Place();
  }

  void Report(std::string_view place, const absl::Status& damage) {
    ++all_.damage;
    if (stop_.ok() && !absl::IsCancelled(damage)) Warn(At(place, damage).message());
  }

  // A short snap length cuts every packet.
  void ReportLoss(std::string_view what) {
    if (++losses_ <= kMostLossesShown) return Report(Place(), absl::DataLossError(what));
    ++all_.damage;
  }

  void Tell(const bgpsec::mrt::Remarks& remarks, bool is_empty) const {
    const auto tell = [&](uint64_t count, std::string_view before, std::string_view noun,
                          std::string_view after) {
      if (count > 0) Warn(absl::StrCat(input_.name(), ": ", before, Counted(count, noun), after));
    };
    tell(losses_ - std::min(losses_, kMostLossesShown), "did not show ", "more report",
         " of gaps or cut packets");
    tell(remarks.unsupported, "passed over ", "record", " of another MRT type or address family");
    tell(remarks.unstated_ids, "found path identifiers in ", "record", " that did not say so");
    tell(remarks.ambiguous, "", "UPDATE",
         " could have path identifiers, and were read without; settle it with --add-path or "
         "--no-add-path");
    tell(sessions_.sent_routes(), "passed over ", "route",
         " that --local-as sent; give --peer-as to check them");
    tell(is_empty ? remarks.withdrawals : 0, "it announces no route, and has only withdrawals, in ",
         "UPDATE", "");
    if (is_empty && mrt_remarks_ && remarks.withdrawals == 0)
      Warn(input_.name() + ": it announces no route");
  }

  Walks& all_;
  Input input_;
  bgpsec::capture::Sessions sessions_;
  std::optional<bgpsec::mrt::Remarks> mrt_remarks_;
  std::optional<SessionLine> named_;  // By the latest such line.
  FoundRoute here_;                   // For its line or packet.
  absl::Status stop_;                 // The visitor's error.
  uint64_t losses_ = 0;
};

}  // namespace

std::string FoundRoute::Place() const {
  if (is_from_mrt()) return absl::StrCat(file, ", offset ", entry->offset);
  if (packet != 0) return absl::StrCat(file, ", packet ", packet);
  return line == 0 ? std::string(file) : absl::StrCat(file, ", line ", line);
}

std::optional<bgpsec::Prefix> FoundRoute::Prefix() const {
  return entry != nullptr && has_prefix ? entry->prefix : bgpsec::ParseRoute(route).prefix;
}

absl::StatusOr<bgpsec::AsPath> FoundRoute::AsPath() const {
  using bgpsec::mrt::Entry;
  if (entry != nullptr && has_prefix) return entry->GetAsPath();
  ASSIGN_OR_RETURN(const bgpsec::Update update, bgpsec::ParseUpdate(route.update));
  return Entry{.attributes = update.attributes, .asn_size = Entry::kUnknownSize}.GetAsPath();
}

absl::StatusOr<uint64_t> ForEachRoute(const RouteFiles& files, const RouteVisitor& visitor) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListInputs(files.paths));
  Walks walks{visitor, files.add_path, paths.size()};
  absl::Status paused;
  const Input::Pause pause = [&] { return paused = visitor.pause ? visitor.pause() : paused; };
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(Input input, Input::Open(path, pause));
    RETURN_IF_ERROR(Walk(walks, std::move(input)).Run());
    RETURN_IF_ERROR(paused);
    ++walks.files_done;
  }
  return walks.damage;
}

absl::StatusOr<uint64_t> ForEachRoute(Input input, const RouteVisitor& visitor) {
  Walks walks{visitor, std::nullopt, 1};
  RETURN_IF_ERROR(Walk(walks, std::move(input)).Run());
  return walks.damage;
}

}  // namespace pathseal::io
