// A page of metrics for Prometheus, and its HTTP server.
#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "prometheus/collectable.h"
#include "prometheus/exposer.h"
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

// Serves `page` at /metrics, until the result is destroyed. `addresses` are HOST:PORT, with commas.
inline absl::StatusOr<std::shared_ptr<void>> Serve(
    const std::string& addresses, const std::shared_ptr<prometheus::Collectable>& page) {
  try {
    auto exposer = std::make_shared<prometheus::Exposer>(addresses);
    exposer->RegisterCollectable(page);
    return exposer;
  } catch (const std::exception& error) {
    return absl::UnavailableError(absl::StrCat("cannot serve metrics: ", error.what()));
  }
}

}  // namespace pathseal::metrics
