#include "base/metrics_page.h"

#include <sys/resource.h>
#include <unistd.h>

#include <exception>
#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "prometheus/exposer.h"

namespace pathseal::metrics {
namespace {

const absl::Time kStart = absl::Now();

class ProcessPage final : public prometheus::Collectable {
 public:
  std::vector<prometheus::MetricFamily> Collect() const override {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const absl::Duration cpu =
        absl::DurationFromTimeval(usage.ru_utime) + absl::DurationFromTimeval(usage.ru_stime);
    size_t mapped_pages = 0, resident_pages = 0;
    std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;

    Families page;
    Counter(page, "process_cpu_seconds_total", "CPU time, of the user and the system.")
        .Add({}, absl::ToDoubleSeconds(cpu));
    Gauge(page, "process_resident_memory_bytes", "Memory in RAM.")
        .Add({}, resident_pages * getpagesize());
    Gauge(page, "process_virtual_memory_bytes", "Memory that is mapped.")
        .Add({}, mapped_pages * getpagesize());
    Gauge(page, "process_open_fds", "Open file descriptors.").Add({}, OpenDescriptors().size());
    Gauge(page, "process_max_fds", "How many may be open.").Add({}, sysconf(_SC_OPEN_MAX));
    Gauge(page, "process_start_time_seconds", "When the process started, in Unix time.")
        .Add({}, absl::ToDoubleSeconds(kStart - absl::UnixEpoch()));
    return {page.begin(), page.end()};
  }
};

}  // namespace

std::vector<int> OpenDescriptors() {
  std::vector<int> descriptors;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    if (int number; absl::SimpleAtoi(entry->path().filename().native(), &number))
      descriptors.push_back(number);
  }
  return descriptors;
}

absl::StatusOr<std::shared_ptr<void>> Serve(std::span<const std::string> addresses,
                                            const std::shared_ptr<prometheus::Collectable>& page) {
  const std::string ports = absl::StrReplaceAll(absl::StrJoin(addresses, ","), {{"[::]:", "+"}});
  std::unique_ptr<prometheus::Exposer> exposer;
  try {
    // Each connection takes a thread, so there are many, and one that is idle is soon dropped.
    exposer = std::make_unique<prometheus::Exposer>(std::vector<std::string>{
        "listening_ports", ports, "num_threads", "32", "request_timeout_ms", "2000"});
  } catch (const std::exception& error) {
    return absl::UnavailableError(absl::StrCat("cannot serve metrics: ", error.what()));
  }
  const auto process = std::make_shared<ProcessPage>();
  exposer->RegisterCollectable(page);
  exposer->RegisterCollectable(process);
  return std::shared_ptr<prometheus::Exposer>(exposer.release(),
                                              [page, process](prometheus::Exposer* ending) {
                                                // These wait for a scrape that is reading the
                                                // pages. Its threads then take seconds to stop.
                                                ending->RemoveCollectable(page);
                                                ending->RemoveCollectable(process);
                                                std::thread([ending] { delete ending; }).detach();
                                              });
}

}  // namespace pathseal::metrics
