// `path validate`: a row for each route, and a summary.
#include "base/status.h"
#include "client/cli/connect.h"
#include "client/cli/io/session_line.h"
#include "client/cli/names.h"
#include "client/cli/path_summary.h"
#include "client/cli/paths.h"

namespace pathseal::cli {
namespace {

class Validation {
 public:
  static std::vector<std::string> Columns(io::Format format) {
    std::vector<std::string> columns = {"prefix",     "peer_as", "state", "fault",
                                        "failing_as", "as_path", "detail"};
    // These would make a table too wide for a terminal.
    if (format != io::Format::kTable)
      columns.insert(columns.end(), {"peer_address", "time", "file", "offset", "line", "packet"});
    return columns;
  }

  Validation(const client::Client& client, io::Job& job, io::Format format,
             const bgpsec::Session& session)
      : job_(job),
        session_(session),
        columns_(Columns(format).size()),
        with_places_(format != io::Format::kTable),
        stream_(client.StreamValidatePaths()) {}

  absl::Status Add(const io::FoundRoute& found) {
    ASSIGN_OR_RETURN(const bgpsec::Session session, SessionOf(found, session_));
    const std::string context =
        absl::StrCat(session.local_as, " ", session.peer_as, " ", session.allow_pcount_zero,
                     session.peer_in_confederation, session.skip_peer_check, found.route.add_path,
                     " ", session.confederation_id, " ", session.allow_own_as);
    const std::string_view parts[] = {
        context, AsString(found.route.update), AsString(found.route.nlri),
        found.entry == nullptr ? "" : AsString(found.entry->attributes.all)};
    ASSIGN_OR_RETURN(const bool is_new, job_.Take(parts));
    if (!is_new) return absl::OkStatus();
    v1::Route& route = *request_.add_routes();
    bytes_ += ToWire(found.route, route);
    ToWire(session, *route.mutable_session());
    if (job_.has_rows()) {
      Row& row = rows_.emplace_back(PrefixCell(found), AsPathCell(found), session.peer_as);
      bytes_ += row.as_path.text().size();
      if (with_places_) row.file = found.file;
      row.line = found.line;
      row.packet = found.packet;
      if (with_places_ && found.entry != nullptr) {
        row.peer_address = bgpsec::AddressToText(found.entry->peer_address);
        if (found.line == 0) row.time = found.entry->time;
        if (found.is_from_mrt()) row.offset = found.entry->offset;
      }
    }
    return request_.routes_size() < kBatchItems && bytes_ < kBatchBytes ? absl::OkStatus() : Send();
  }

  // Writes the row of every route so far.
  absl::Status Flush() {
    if (!request_.routes().empty()) RETURN_IF_ERROR(Send());
    RETURN_IF_ERROR(stream_->Flush());
    return job_.Flush();
  }

 private:
  struct Row {
    io::Cell prefix, as_path;
    uint32_t peer_as;
    std::string file, peer_address;
    uint64_t line = 0, packet = 0;
    std::optional<uint64_t> time, offset;
  };

  absl::Status Send() {
    auto done =
        [this, rows = std::exchange(rows_, {}), routes = request_.routes_size(),
         taken = job_.taken()](const absl::StatusOr<v1::ValidatePathsResponse>& response) mutable {
          RETURN_IF_ERROR(response.status());
          RETURN_IF_ERROR(CheckCount(response->results_size(), routes));
          NoteKeySet(response->key_set_id());
          for (const v1::PathResult& result : response->results()) CountPath(result, job_.counts());
          for (int i = 0; Row& row : rows) Print(row, response->results(i++));
          return job_.Reach(taken);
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

  // The RPKI changes all day, so that neither ends a job nor keeps it from resuming.
  void NoteKeySet(const std::string& id) {
    if (job_.pins().try_emplace("router keys", id).first->second != id &&
        !std::exchange(has_warned_, true))
      io::Warn(
          "the router keys have changed since the job began; earlier rows keep their verdicts");
  }

  void Print(Row& row, const v1::PathResult& result) {
    const io::Cell cells[] = {std::move(row.prefix),
                              AsnCell(row.peer_as),
                              StateCell(result.state()),
                              NameOf(result.fault()),
                              AsnCell(result.failing_as()),
                              std::move(row.as_path),
                              result.detail(),
                              std::move(row.peer_address),
                              row.time ? io::Cell(*row.time) : io::Cell(),
                              std::move(row.file),
                              row.offset ? io::Cell(*row.offset) : io::Cell(),
                              row.line != 0 ? io::Cell(row.line) : io::Cell(),
                              row.packet != 0 ? io::Cell(row.packet) : io::Cell()};
    job_.Write(std::span(cells).first(columns_),
               result.state() != v1::PATH_STATE_VALID && result.state() != v1::PATH_STATE_NO_ROUTE);
  }

  io::Job& job_;
  const bgpsec::Session session_;
  const size_t columns_;
  const bool with_places_;
  v1::ValidatePathsRequest request_;
  std::vector<Row> rows_;  // One for each route of request_, if rows are wanted.
  size_t bytes_ = 0;
  uint64_t batches_ = 0;
  bool has_warned_ = false;
  std::unique_ptr<client::ValidatePathsStream> stream_;
};

}  // namespace

Outcome PathValidate(const Common& common, const PathCheckOptions& options) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const auto paths, io::ListInputs(options.input.paths));
  const io::Format format = io::FormatOfRows(options.job, common.format);
  const std::string settings =
      absl::StrCat(io::SessionLine{options.session}.ToString(), options.input.add_path == true,
                   options.input.add_path == false);
  ASSIGN_OR_RETURN(const auto job, io::Job::Open(options.job, format, Validation::Columns(format),
                                                 paths, settings));
  Validation validation(client, *job, format, options.session);
  const absl::StatusOr<uint64_t> damage = io::ForEachRoute(
      {paths, options.input.add_path},
      {"Validating", [&](const io::FoundRoute& found) { return validation.Add(found); },
       [&] { return validation.Flush(); }, options.session.local_as, options.session.peer_as});
  // The routes before a failure still get their rows.
  const absl::Status flushed = validation.Flush();
  RETURN_IF_ERROR(damage.status());
  RETURN_IF_ERROR(flushed);
  RETURN_IF_ERROR(job->Finish());

  const PathSummary summary(job->counts(), *damage);
  if (!options.job.summary) {
    io::PrintAside("\n" + summary.ToText());
  } else if (common.json()) {
    summary.PrintJson();
  } else {
    io::Print(summary.ToText());
  }
  return summary.exit();
}

}  // namespace pathseal::cli
