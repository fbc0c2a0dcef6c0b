#include "rpki/router_keys.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "base/address.h"
#include "base/escape.h"
#include "base/status.h"
#include "rpki/merger.h"
#include "rpki/trackers.h"

namespace pathseal::rpki {
namespace {

using rtr::Clock;

void DropRepeats(std::vector<std::string>& names) {
  absl::flat_hash_set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
}

absl::Status Outage(std::string_view cause, std::string_view advice) {
  return absl::UnavailableError(absl::StrCat(cause, ", so paths cannot be judged; ", advice));
}

absl::Status WhyEmpty(std::span<const SourceStatus> sources) {
  if (std::ranges::any_of(sources, &SourceStatus::keys)) {
    return Outage("SLURM's filters remove every router key", "narrow them");
  }
  if (std::ranges::any_of(sources, &SourceStatus::skipped)) {
    return Outage("every router key has expired or is unusable",
                  "the server's log says why, and --ignore-expiry serves labs and archives");
  }
  return Outage("the sources hold no router key",
                "Routinator needs --enable-bgpsec, FORT has BGPsec turned off, and a table of ROAs "
                "has none");
}

}  // namespace

// One thread looks at the sources and builds the sets. Readers only copy what it has published.
class RouterKeys::Impl {
 public:
  explicit Impl(RouterKeysOptions options)
      : options_(std::move(options)),
        room_(options_.most_keys),
        slurm_(options_.slurm_files, room_, options_.expiry, options_.log) {
    for (const std::string& path : options_.files)
      files_.emplace_back(path, room_, options_.expiry, options_.log);
  }

  ~Impl() {
    Signal(stopping_);
    if (thread_.joinable()) thread_.join();
  }

  // The first reading is on the thread too. The allocator keeps memory for each thread, so later
  // ones could not otherwise use what it has freed.
  absl::Status Start() {
    std::promise<absl::Status> first;
    std::future<absl::Status> result = first.get_future();
    thread_ = std::thread([this, first = std::move(first)]() mutable {
      absl::Status status = ReadFirst();
      const bool goes_on = status.ok() && !sources_.empty();
      first.set_value(std::move(status));
      if (goes_on) Run();
    });
    return result.get();
  }

 private:
  friend class RouterKeys;

  absl::Status ReadFirst() {
    std::vector<HostPort> addresses;
    for (const std::string& name : options_.caches) {
      ASSIGN_OR_RETURN(HostPort address, At("the RTR cache " + Quote(name), HostPort::Parse(name)));
      addresses.push_back(std::move(address));
    }
    UpdateFiles(/*force=*/true);
    for (const SourceStatus& source : Statuses()) {
      if (!source.error.empty()) return absl::InvalidArgumentError(source.error);
    }
    for (size_t i = 0; i < addresses.size(); ++i) {
      caches_.emplace_back(options_.caches[i], addresses[i], options_.rtr, room_, options_.log,
                           [this] { Signal(cache_changed_); });
    }
    Publish(/*keys_changed=*/true);
    return absl::OkStatus();
  }

  void Signal(bool& flag) {
    const std::lock_guard lock(mutex_);
    flag = true;
    wake_.notify_one();
  }

  void Run() {
    while (true) {
      Clock::time_point due = next_look_;
      for (const CacheTracker& cache : caches_) {
        if (cache.live() != nullptr) due = std::min(due, cache.expires());
      }
      std::unique_lock lock(mutex_);
      wake_.wait_until(lock, due, [this] { return stopping_ || reload_ || cache_changed_; });
      if (stopping_) return;
      const bool reload = std::exchange(reload_, false);
      cache_changed_ = false;
      lock.unlock();

      bool changed = (reload || Clock::now() >= next_look_) && UpdateFiles(reload);
      for (CacheTracker& cache : caches_) changed |= cache.Update();
      if (Publish(changed) && options_.on_change) options_.on_change();
    }
  }

  bool UpdateFiles(bool force) {
    bool changed = slurm_.Update(force);
    for (FileTracker& file : files_) changed |= file.Update(force);

    absl::Duration pause = options_.poll_interval;
    if (files_.empty() && slurm_.files().empty()) pause = absl::Hours(24);
    if (slurm_.settling() || std::ranges::any_of(files_, &FileTracker::settling)) pause /= 10;
    next_look_ = Clock::now() + absl::ToChronoNanoseconds(pause);
    return changed;
  }

  Offers CollectOffers() const {
    Offers offers;
    for (const FileTracker& file : files_) offers.listed.push_back(file.keys());
    for (const CacheTracker& cache : caches_) {
      offers.listed.push_back(cache.live() != nullptr ? cache.live()->usable : KeySet());
    }
    for (const SlurmTracker::File& file : slurm_.files()) {
      offers.filters.push_back(file.in_force);
      offers.asserted.push_back(file.lapsed ? KeySet() : file.in_force->assertions);
    }
    return offers;
  }

  std::vector<SourceStatus> Statuses() const {
    std::vector<SourceStatus> sources;
    sources.reserve(files_.size() + slurm_.files().size() + caches_.size());
    for (const FileTracker& file : files_) sources.push_back(file.status());
    for (const SlurmTracker::File& file : slurm_.files()) sources.push_back(file.reporter.status());
    for (const CacheTracker& cache : caches_) sources.push_back(cache.status());
    return sources;
  }

  bool AwaitsCaches() const {
    return !caches_.empty() && std::ranges::none_of(caches_, &CacheTracker::live);
  }

  // A few certificates or assertions cannot stand in for the RPKI.
  bool HasLostTheFeeds() const {
    const auto has_keys = [](const CacheTracker& cache) { return cache.status().keys > 0; };
    return std::ranges::any_of(files_, &FileTracker::has_lapsed_feed) &&
           std::ranges::none_of(files_, &FileTracker::has_live_feed) &&
           std::ranges::none_of(caches_, has_keys);
  }

  // Anybody may ask to validate, so the names of files and caches stay in the log.
  absl::Status Availability(const KeySet& keys, std::span<const SourceStatus> sources) const {
    if (files_.empty() && slurm_.files().empty() && caches_.empty()) {
      return absl::FailedPreconditionError(
          "the server has no source of router keys; start it with --router-keys, --slurm or --rtr");
    }
    if (AwaitsCaches())
      return Outage("no RTR cache has live router keys", "the server's log says why");
    if (HasLostTheFeeds()) {
      return Outage(
          "the validator's output has lapsed or expired",
          "check that the validator runs, or for a lab or an archive give --ignore-expiry");
    }
    return keys.empty() ? WhyEmpty(sources) : absl::OkStatus();
  }

  // Returns whether the keys or their availability have changed.
  bool Publish(bool keys_changed) {
    std::shared_ptr<const KeySet> keys = keys_;  // Only this thread writes it.
    if (keys_changed) {
      const KeySet& merged = merger_.Update(CollectOffers());
      if (!keys || merged != *keys) keys = std::make_shared<const KeySet>(merged);
    }
    std::vector<SourceStatus> sources = Statuses();
    absl::Status availability = Availability(*keys, sources);
    // A cache that has yet to answer is no news.
    if (absl::IsUnavailable(availability) && availability != availability_ && !AwaitsCaches()) {
      options_.log(absl::LogSeverity::kError, availability.message());
    }
    std::vector<std::shared_ptr<const Expiries>> expiries(files_.size());
    std::ranges::transform(files_, expiries.begin(), &FileTracker::expiries);
    const bool changed = keys != keys_ || availability != availability_;
    {
      const std::lock_guard lock(mutex_);
      keys_.swap(keys);  // The old set is freed outside the lock.
      availability_ = std::move(availability);
      sources_.swap(sources);
      expiries_.swap(expiries);
    }
    keys.reset();
    expiries.clear();
    if (keys_changed) malloc_trim(0);  // Parsing leaves tens of megabytes in this thread's arena.
    return changed;
  }

  const RouterKeysOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false, reload_ = false, cache_changed_ = false;
  std::shared_ptr<const KeySet> keys_;
  absl::Status availability_;
  std::vector<SourceStatus> sources_;
  std::vector<std::shared_ptr<const Expiries>> expiries_;

  // For the thread alone. The caches call Signal, so they must end before the mutex does.
  Quota room_;
  std::vector<FileTracker> files_;
  SlurmTracker slurm_;
  std::vector<CacheTracker> caches_;
  Merger merger_;
  Clock::time_point next_look_;
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<RouterKeys>> RouterKeys::Open(RouterKeysOptions options) {
  for (auto* names : {&options.files, &options.slurm_files, &options.caches}) DropRepeats(*names);
  if (!options.log) {
    options.log = [](absl::LogSeverity level, std::string_view line) { LOG(LEVEL(level)) << line; };
  }
  auto impl = std::make_unique<Impl>(std::move(options));
  RETURN_IF_ERROR(impl->Start());
  return std::unique_ptr<RouterKeys>(new RouterKeys(std::move(impl)));
}

RouterKeys::RouterKeys(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
RouterKeys::~RouterKeys() = default;

std::shared_ptr<const KeySet> RouterKeys::Current() const {
  const std::lock_guard lock(impl_->mutex_);
  return impl_->keys_;
}

absl::StatusOr<std::shared_ptr<const KeySet>> RouterKeys::ForValidation() const {
  const std::lock_guard lock(impl_->mutex_);
  const absl::Status& availability = impl_->availability_;
  if (availability.ok()) return impl_->keys_;
  // A copy would share a count of references, which ThreadSanitizer cannot see in the prebuilt
  // Abseil.
  return absl::Status(availability.code(), availability.message());
}

Expiry RouterKeys::ExpiryOf(uint32_t asn, const crypto::Ski& ski) const {
  Expiry expiry;
  const std::lock_guard lock(impl_->mutex_);
  for (const auto& expiries : impl_->expiries_) expiries->Find(asn, ski, expiry);
  return expiry;
}

bool RouterKeys::AwaitsFirstAnswer() const {
  const std::lock_guard lock(impl_->mutex_);
  return std::ranges::any_of(impl_->sources_, [](const SourceStatus& source) {
    return source.kind == SourceKind::kRtr && source.failures == 0 && !source.updated;
  });
}

void RouterKeys::Reload() { impl_->Signal(impl_->reload_); }

std::vector<SourceStatus> RouterKeys::Sources() const {
  const std::lock_guard lock(impl_->mutex_);
  return impl_->sources_;
}

}  // namespace pathseal::rpki
