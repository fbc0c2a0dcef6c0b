// A page of metrics for Prometheus, and its HTTP server.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/escape.h"
#include "prometheus/collectable.h"
#include "prometheus/metric_family.h"

namespace pathseal::metrics {

using prometheus::MetricType;
using Labels = std::vector<std::pair<std::string_view, std::string_view>>;
using Families = std::deque<prometheus::MetricFamily>;

// Adds one metric to a page, and then its samples.
class Family {
 public:
  Family(Families& page, MetricType type, std::string_view name, std::string_view help)
      : family_(page.emplace_back(std::string(name), std::string(help), type)) {}

  void Add(const Labels& labels, double value) {
    Add(labels, {.counter = {value}, .gauge = {value}});
  }

  void Add(const Labels& labels, prometheus::ClientMetric sample) {
    for (const auto& [name, value] : labels) {
      sample.label.push_back({std::string(name), Printable(value)});
    }
    family_.metric.push_back(std::move(sample));
  }

 private:
  prometheus::MetricFamily& family_;
};

inline Family Counter(Families& page, std::string_view name, std::string_view help) {
  return {page, MetricType::Counter, name, help};
}

inline Family Gauge(Families& page, std::string_view name, std::string_view help) {
  return {page, MetricType::Gauge, name, help};
}

// Serves `page` at /metrics with the usual process_* series, until the result is destroyed, which
// does not wait for clients. `addresses` are numeric HOST:PORT; [::] stands for IPv4 too.
absl::StatusOr<std::shared_ptr<void>> Serve(std::span<const std::string> addresses,
                                            const std::shared_ptr<prometheus::Collectable>& page);

// The descriptors that this process has open.
std::vector<int> OpenDescriptors();

}  // namespace pathseal::metrics
