// `path validate`: a row for each route, and a summary.
#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "client/cli/connect.h"
#include "client/cli/names.h"
#include "client/cli/paths.h"

namespace pathseal::cli {
namespace {

class Summary {
 public:
  void Count(const v1::PathResult& result) {
    ++states_[result.state()];
    if (result.state() != v1::PATH_STATE_NO_ROUTE) ++routes_;
    if (result.state() != v1::PATH_STATE_NOT_VALID) return;
    ++faults_[result.fault()];
    if (failing_.size() < kMostAses || failing_.contains(result.failing_as())) {
      ++failing_[result.failing_as()];
    }
  }

  Exit exit(uint64_t damage) const {
    if (damage > 0 || routes_ == 0 || states_.contains(v1::PATH_STATE_ERROR)) return Exit::kError;
    const auto valid = states_.find(v1::PATH_STATE_VALID);
    return valid != states_.end() && valid->second == routes_ ? Exit::kOk : Exit::kNotValid;
  }

  std::string ToText(uint64_t damage) const {
    std::string text = io::Counted(routes_, "route") + "\n";
    const auto line = [&](std::string_view label, uint64_t count) {
      absl::StrAppendFormat(&text, "  %-20s %12s\n", label, io::Grouped(count));
    };
    for (const auto [state, count] : states_) {
      line(NameOf(state), count);
      if (state != v1::PATH_STATE_NOT_VALID) continue;
      for (const auto [fault, faults] : faults_) line("  " + NameOf(fault), faults);
    }
    if (damage > 0) line("damaged input", damage);
    if (failing_.empty()) return text;
    constexpr size_t kShown = 10;
    text += failing_.size() > kShown ? "The ASes that fail most\n" : "Failing ASes\n";
    const auto worst = WorstFirst();
    for (size_t i = 0; i < std::min(worst.size(), kShown); ++i) {
      line(absl::StrCat("AS", worst[i].first), worst[i].second);
    }
    return text;
  }

  void PrintJson(uint64_t damage) const {
    std::vector<io::Cell> failing;
    for (const auto& [asn, count] : WorstFirst()) {
      failing.push_back(io::Cell::Object({{"asn", asn}, {"routes", count}}));
    }
    io::PrintRecord(io::Format::kJson, {{"routes", routes_},
                                        {"states", ToObject(states_)},
                                        {"faults", ToObject(faults_)},
                                        {"failing_ases", io::Cell::Array(failing)},
                                        {"damaged", damage}});
  }

 private:
  template <class Enum>
  static io::Cell ToObject(const std::map<Enum, uint64_t>& counts) {
    std::vector<std::string> names;
    names.reserve(counts.size());  // The fields point into it.
    std::vector<io::Cell::Field> fields;
    fields.reserve(counts.size());
    for (const auto [value, count] : counts)
      fields.emplace_back(names.emplace_back(NameOf(value)), count);
    return io::Cell::Object(fields);
  }

  std::vector<std::pair<uint32_t, uint64_t>> WorstFirst() const {
    std::vector<std::pair<uint32_t, uint64_t>> sorted(failing_.begin(), failing_.end());
    std::ranges::sort(sorted, {},
                      [](const auto& each) { return std::pair(~each.second, each.first); });
    return sorted;
  }

  uint64_t routes_ = 0;
  std::map<v1::PathState, uint64_t> states_;
  std::map<v1::PathFault, uint64_t> faults_;
  absl::flat_hash_map<uint32_t, uint64_t> failing_;
};

class Validation {
 public:
  Validation(const client::Client& client, io::Format format, const PathCheckOptions& options)
      : options_(options),
        with_places_(format != io::Format::kTable),
        stream_(client.StreamValidatePaths()) {
    std::vector<std::string_view> columns = {"prefix",     "peer_as", "state", "fault",
                                             "failing_as", "as_path", "detail"};
    // These would make a table too wide for a terminal.
    if (with_places_) {
      columns.insert(columns.end(), {"peer_address", "time", "file", "offset", "line"});
    }
    if (!options.summary_only) writer_.emplace(format, std::move(columns));
  }

  absl::Status Add(const io::FoundRoute& found) {
    ASSIGN_OR_RETURN(const bgpsec::Session session, SessionOf(found, options_.session));
    v1::Route& route = *request_.add_routes();
    bytes_ += ToWire(found.route, route);
    ToWire(session, *route.mutable_session());
    if (writer_) {
      Row& row = rows_.emplace_back(PrefixCell(found), AsPathCell(found), session.peer_as);
      bytes_ += row.as_path.text().size();
      if (with_places_) row.file = found.file;
      row.line = found.line;
      if (with_places_ && found.entry != nullptr) {
        row.peer_address = bgpsec::AddressToText(found.entry->peer_address);
        row.time = found.entry->time;
        row.offset = found.entry->offset;
      }
    }
    return request_.routes_size() < kBatchItems && bytes_ < kBatchBytes ? absl::OkStatus() : Send();
  }

  absl::StatusOr<Summary> Finish() {
    if (!request_.routes().empty()) RETURN_IF_ERROR(Send());
    RETURN_IF_ERROR(stream_->Flush());
    if (writer_) writer_->Flush();
    return std::move(summary_);
  }

 private:
  struct Row {
    io::Cell prefix, as_path;
    uint32_t peer_as;
    std::string file, peer_address;
    uint64_t line = 0, offset = 0;
    uint32_t time = 0;
  };

  absl::Status Send() {
    auto done = [this, rows = std::exchange(rows_, {}), routes = request_.routes_size()](
                    const absl::StatusOr<v1::ValidatePathsResponse>& response) mutable {
      RETURN_IF_ERROR(response.status());
      RETURN_IF_ERROR(CheckCount(response->results_size(), routes));
      for (const v1::PathResult& result : response->results()) summary_.Count(result);
      for (int i = 0; Row& row : rows) Print(row, response->results(i++));
      return io::FlushOutput();
    };
    *request_.mutable_session() = request_.routes(0).session();
    RETURN_IF_ERROR(stream_->Send(request_, std::move(done)));
    // Reuse would let each slot keep the memory of the longest route that it ever held.
    if (std::exchange(bytes_, 0) >= kBatchBytes || ++batches_ % 16 == 0) {
      request_ = v1::ValidatePathsRequest();
    }
    request_.clear_routes();
    return absl::OkStatus();
  }

  void Print(Row& row, const v1::PathResult& result) {
    const bool from_mrt = !row.peer_address.empty();
    const io::Cell cells[] = {std::move(row.prefix),
                              AsnCell(row.peer_as),
                              StateCell(result.state()),
                              NameOf(result.fault()),
                              AsnCell(result.failing_as()),
                              std::move(row.as_path),
                              result.detail(),
                              std::move(row.peer_address),
                              from_mrt ? io::Cell(row.time) : io::Cell(),
                              std::move(row.file),
                              from_mrt ? io::Cell(row.offset) : io::Cell(),
                              row.line != 0 ? io::Cell(row.line) : io::Cell()};
    writer_->Write(std::span(cells).first(writer_->column_count()));
  }

  const PathCheckOptions& options_;
  const bool with_places_;
  std::optional<io::RowWriter> writer_;
  v1::ValidatePathsRequest request_;
  std::vector<Row> rows_;  // One for each route of request_, if rows are wanted.
  size_t bytes_ = 0;
  uint64_t batches_ = 0;
  Summary summary_;
  std::unique_ptr<client::ValidatePathsStream> stream_;
};

}  // namespace

Outcome PathValidate(const Common& common, const PathCheckOptions& options) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  Validation validation(client, common.format, options);
  const absl::StatusOr<uint64_t> damage =
      io::ForEachRoute(options.input, "Validating",
                       [&](const io::FoundRoute& found) { return validation.Add(found); });
  // The routes before a failure still get their rows.
  const absl::StatusOr<Summary> summary = validation.Finish();
  RETURN_IF_ERROR(damage.status());
  RETURN_IF_ERROR(summary.status());

  if (!options.summary_only) {
    io::PrintAside("\n" + summary->ToText(*damage));
  } else if (common.json()) {
    summary->PrintJson(*damage);
  } else {
    io::Print(summary->ToText(*damage));
  }
  return summary->exit(*damage);
}

}  // namespace pathseal::cli
