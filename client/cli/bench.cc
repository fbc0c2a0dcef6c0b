// `bench`: load on a running server, with its answers checked.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <latch>
#include <mutex>
#include <thread>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "client/cli/connect.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/workload.h"

namespace pathseal::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Counts durations in steps of 1%, so that a run of any length takes the same memory.
class Latencies {
 public:
  void Add(Clock::duration duration) {
    const double nanoseconds = std::max(1.0, 1e9 * Seconds(duration).count());
    ++counts_[std::min<size_t>(std::lround(std::log(nanoseconds) / std::log(kStep)), kSteps - 1)];
    ++total_;
  }

  uint64_t total() const { return total_; }

  double Microseconds(double quantile) const {
    size_t step = 0;
    const double rank = std::max(1.0, std::ceil(quantile * static_cast<double>(total_)));
    for (uint64_t seen = counts_[0]; static_cast<double>(seen) < rank && step + 1 < kSteps;) {
      seen += counts_[++step];
    }
    return std::round(std::pow(kStep, step) / 100) / 10;
  }

 private:
  static constexpr double kStep = 1.01;
  static constexpr size_t kSteps = 2600;  // Up to nearly three minutes.

  std::atomic<uint64_t> counts_[kSteps] = {};
  std::atomic<uint64_t> total_ = 0;
};

struct Quantile {
  std::string_view name;
  double value;
};
constexpr Quantile kQuantiles[] = {
    {"p50", .5}, {"p90", .9}, {"p99", .99}, {"p99.9", .999}, {"max", 1}};

struct Run {
  Latencies calls, health_checks;
  double seconds = 0;
};

// At a fixed rate, so many threads share one client, as a program's would.
constexpr uint32_t kCallersAtARate = 256;

// Each caller has one call in flight. Without a rate, it has a connection of its own.
//
// With one, a call is timed from when it was due, so a server that falls behind cannot hide that by
// slowing its callers. Calls that are still due at the end are not made.
absl::Status Drive(const Common& common, const BenchOptions& options, Workload& workload,
                   Run& run) {
  std::vector<client::Client> clients;
  for (size_t i = 0; i < options.concurrency; ++i) {
    ASSIGN_OR_RETURN(const auto client, options.rate > 0 && i > 0 ? clients[0] : Connect(common));
    clients.push_back(client);
  }
  // Callers wait for their turns in this way, so that none sleeps past the end.
  std::stop_source stop;
  const auto sleep_until = [&](Clock::time_point time) {
    std::mutex own;
    std::unique_lock lock(own);
    std::condition_variable_any().wait_until(lock, stop.get_token(), time, [] { return false; });
    return !stop.stop_requested();
  };
  std::atomic<size_t> next = 0;
  std::latch all_started(clients.size() + 1);
  Clock::time_point start;
  const auto call_until_stopped = [&](const client::Client& client) -> absl::Status {
    all_started.arrive_and_wait();
    do {
      if (options.lone) {
        const Clock::time_point asked = Clock::now();
        RETURN_IF_ERROR(client.CheckHealth());
        run.health_checks.Add(Clock::now() - asked);
      }
      const size_t turn = next++;
      Clock::time_point due = Clock::now();
      if (options.rate > 0) {
        due = start + duration_cast<Clock::duration>(Seconds(turn) / options.rate);
        if (!sleep_until(due) && turn > 0) break;
      }
      RETURN_IF_ERROR(workload.Call(client, turn));
      run.calls.Add(Clock::now() - due);
    } while (!stop.stop_requested());
    return absl::OkStatus();
  };

  std::vector<absl::Status> statuses(clients.size());
  std::vector<std::thread> callers;
  callers.reserve(clients.size());
  for (size_t i = 0; i < clients.size(); ++i) {
    callers.emplace_back([&, i] {
      statuses[i] = call_until_stopped(clients[i]);
      stop.request_stop();
    });
  }
  start = Clock::now();
  all_started.count_down();
  io::Progress progress("Measuring", "item");
  while (!stop.stop_requested() && run.seconds < options.seconds && io::CheckInterrupt().ok()) {
    std::this_thread::sleep_for(Seconds(std::min(0.1, options.seconds - run.seconds)));
    run.seconds = Seconds(Clock::now() - start).count();
    progress.Update(run.calls.total() * options.batch_size,
                    std::min(1.0, run.seconds / options.seconds));
  }
  stop.request_stop();
  for (std::thread& caller : callers) caller.join();
  run.seconds = Seconds(Clock::now() - start).count();
  for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
  return io::CheckInterrupt();
}

io::Cell ToJson(const Latencies& latencies) {
  if (latencies.total() == 0) return {};
  std::vector<io::Cell::Field> fields;
  for (const auto& [name, value] : kQuantiles)
    fields.emplace_back(name, latencies.Microseconds(value));
  return io::Cell::Object(fields);
}

void Report(const Common& common, const BenchOptions& options, const Run& run, uint64_t checked) {
  const uint64_t items = run.calls.total() * options.batch_size;
  // With --lone, health checks take half of the time, so a rate would mislead.
  const io::Cell rate =
      options.lone ? io::Cell() : std::llround(static_cast<double>(items) / run.seconds);
  std::vector<io::Cell::Field> fields = {{"operation", options.operation},
                                         {"curve", options.curve},
                                         {"batch_size", options.batch_size},
                                         {"concurrency", options.concurrency},
                                         {"keys", options.keys},
                                         {"seconds", std::round(run.seconds * 100) / 100},
                                         {"calls", run.calls.total()},
                                         {"items", items},
                                         {"items_checked", checked},
                                         {"items_per_second", rate}};
  if (options.rate > 0) {
    fields.emplace_back("rate", options.rate);
    const double due = options.rate * options.seconds;
    if (static_cast<double>(run.calls.total()) < 0.95 * due - 1) {
      io::Warn(
          absl::StrFormat("only %d of %.0f calls were made: the server or this client cannot "
                          "keep that rate, so latency grows with --duration",
                          run.calls.total(), due));
    }
  }
  if (common.json()) {
    fields.emplace_back("latency_us", ToJson(run.calls));
    fields.emplace_back("health_latency_us", ToJson(run.health_checks));
    return io::PrintRecord(common.format, fields);
  }
  io::PrintRecord(common.format, fields);
  std::vector<std::vector<std::string>> table = {{"Latency of a call, µs"}, {options.operation}};
  if (options.lone) table.insert(table.end(), {{"health check"}, {"ratio"}});
  for (const auto& [name, value] : kQuantiles) {
    const double call = run.calls.Microseconds(value);
    table[0].emplace_back(name);
    table[1].push_back(absl::StrFormat("%.1f", call));
    if (!options.lone) continue;
    const double health = run.health_checks.Microseconds(value);
    table[2].push_back(absl::StrFormat("%.1f", health));
    table[3].push_back(absl::StrFormat("%.2f", call / health));
  }
  io::Print("\n");
  io::PrintFigures(table);
}

}  // namespace

Outcome Bench(const Common& common, const BenchOptions& given) {
  BenchOptions options = given;
  if (options.lone) options.batch_size = options.concurrency = 1;
  if (options.rate > 0) options.concurrency = kCallersAtARate;
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  io::CatchInterrupts();  // So that the workload's keys are deleted.
  ASSIGN_OR_RETURN(const auto workload, Workload::Create(client, options));
  Run run;
  RETURN_IF_ERROR(Drive(common, options, *workload, run));
  ASSIGN_OR_RETURN(const uint64_t checked, workload->FinishChecks());
  Report(common, options, run, checked);
  return Exit::kOk;
}

}  // namespace pathseal::cli
