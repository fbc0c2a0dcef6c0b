#include "client/blocking/client.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "proto/wire/reader.h"

namespace pathseal::blocking {
namespace {

constexpr size_t kMostIdleChannels = 16;
// A connection may have died unnoticed while it was idle, so it must leave time for a new one.
constexpr auto kTimeoutOfIdle = std::chrono::seconds(2);
// A failure so long after the last one starts another outage.
constexpr auto kEndOfOutage = std::chrono::minutes(1);

// The calls of one batch. The first to come sends it.
struct Company {
  std::string request;
  size_t size = 0;
  std::condition_variable may_leave;
  std::promise<absl::StatusOr<std::shared_ptr<const SecretBytes>>> answer;
  const decltype(answer.get_future().share()) answered = answer.get_future();
};

// Calls that may share a batch. It lasts while one of them is in flight or waits.
struct Group {
  bool is_flying = false;
  std::shared_ptr<Company> open;
};

bool MayPass(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         absl::IsResourceExhausted(status);
}

}  // namespace

absl::Status Share::ErrorIn(uint32_t number) const {
  absl::Status found;
  found.Update(wire::Decode(response(), [&](const wire::Field& field) {
    size_t item = 0;
    absl::StatusCode code = absl::StatusCode::kOk;
    std::string_view message;
    field.Visit(number, [&](const wire::Field& error) {
      error.Read(1, item);
      error.Read(2, code);
      error.Read(3, message);
    });
    if (item == index) found.Update({code, message});
  }));
  return found;
}

absl::StatusOr<ByteView> Share::ResultIn(uint32_t number, uint32_t errors_number) const {
  ByteView result;
  size_t count = 0;
  RETURN_IF_ERROR(wire::Decode(response(), [&](const wire::Field& field) {
    if (ByteView element; field.Read(number, element) && count++ == index) result = element;
  }));
  if (!result.empty()) return result;
  RETURN_IF_ERROR(ErrorIn(errors_number));
  return absl::InternalError("the server gave no result");
}

// All that a fork must not inherit.
struct Client::Process {
  std::unique_ptr<Channel> TakeIdle() {
    const std::lock_guard lock(mutex);
    if (idle.empty()) return nullptr;
    std::unique_ptr<Channel> channel = std::move(idle.back());
    idle.pop_back();
    return channel;
  }

  // After a try that ended so. Returns whether the outage, if any, is still young.
  bool Note(const absl::Status& status, std::unique_ptr<Channel> channel) {
    const std::lock_guard lock(mutex);
    const Deadline now = Clock::now();
    if (channel != nullptr && channel->is_usable() && idle.size() < kMostIdleChannels)
      idle.push_back(std::move(channel));
    if (absl::IsDeadlineExceeded(status)) {
      rests_until = now + kRest;
      idle.clear();
    }
    if (!MayPass(status) || now > last_failure + kEndOfOutage) outage_began = now;
    last_failure = MayPass(status) ? now : Deadline::min();
    return now < outage_began + kPatience;
  }

  void DropIdle() {
    const std::lock_guard lock(mutex);
    idle.clear();
  }

  bool IsResting() {
    const std::lock_guard lock(mutex);
    return Clock::now() < rests_until;
  }

  const pid_t id = getpid();
  std::mutex mutex;
  std::vector<std::unique_ptr<Channel>> idle;
  std::map<std::string, Group> groups;  // By the method and what the calls have in common.
  Deadline outage_began, last_failure = Deadline::min(), rests_until = Deadline::min();
};

Client::Client() : process_(new Process) {}

Client::~Client() { delete &ThisProcess(); }

// The parent's is never touched: the host may have closed its sockets, and used their numbers
// again.
Client::Process& Client::ThisProcess() {
  Process* known = process_;
  if (known->id == getpid()) return *known;
  auto fresh = std::make_unique<Process>();
  return process_.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

absl::StatusOr<SecretBytes> Client::Call(const Method& method, ByteView request) {
  return CallUntil(Clock::now() + kTimeout, method, request);
}

absl::StatusOr<SecretBytes> Client::CallUntil(Deadline deadline, const Method& method,
                                              ByteView request) {
  Process& process = ThisProcess();
  if (process.IsResting())
    return absl::DeadlineExceededError(
        absl::StrCat(target_.address(), ": the server has stopped answering"));
  for (auto pause = std::chrono::milliseconds(5);;
       pause = std::min(2 * pause, std::chrono::milliseconds(200))) {
    // An idle connection may have died unnoticed, which only a repeatable call can afford.
    std::unique_ptr<Channel> channel = method.is_repeatable ? process.TakeIdle() : nullptr;
    const bool is_reused = channel != nullptr;
    absl::StatusOr<SecretBytes> response;
    if (!is_reused) {
      absl::StatusOr<Transport> transport = target_.Connect(deadline);
      if (transport.ok()) {
        channel = std::make_unique<Channel>(*std::move(transport));
      } else {
        response = transport.status();
      }
    }
    const bool is_sent = channel != nullptr;
    const Deadline limit = is_reused ? std::min(deadline, Clock::now() + kTimeoutOfIdle) : deadline;
    if (is_sent) response = channel->Call(method, request, limit);
    const bool is_silent =
        limit < deadline && !channel->was_answered() && absl::IsDeadlineExceeded(response.status());
    // The certificate that it was opened with may have been renewed since.
    const bool may_be_outdated =
        is_reused && target_.has_tls() && absl::IsPermissionDenied(response.status());
    if (is_silent || may_be_outdated) {
      process.DropIdle();
      continue;
    }
    const bool was_answered = is_sent && channel->was_answered(),
               may_pass = MayPass(response.status());
    if (is_reused && may_pass) continue;
    const bool is_young = process.Note(response.status(), std::move(channel));
    if (!may_pass || !is_young || (is_sent && !method.is_repeatable) ||
        Clock::now() + pause >= deadline)
      return was_answered || target_.address().empty() ? std::move(response)
                                                       : At(target_.address(), std::move(response));
    std::this_thread::sleep_for(pause);
  }
}

absl::StatusOr<Share> Client::CallMerged(const Method& method, ByteView common, ByteView item) {
  const Deadline deadline = Clock::now() + kTimeout;
  Process& process = ThisProcess();
  std::string name = absl::StrCat(method.path, " ", AsString(common));
  std::unique_lock lock(process.mutex);
  const auto place = process.groups.try_emplace(std::move(name)).first;
  Group& group = place->second;
  const std::shared_ptr<Company> company =
      group.open != nullptr ? group.open : std::make_shared<Company>(std::string(AsString(common)));
  company->request += AsString(item);
  const size_t index = company->size++;
  if (index == 0) {
    // The batch in flight began earlier, so it ends before our deadline.
    group.open = company;
    company->may_leave.wait(lock, [&] { return !group.is_flying; });
    group = {.is_flying = true};
    lock.unlock();
    const absl::Cleanup land = [&] {
      const std::lock_guard again(process.mutex);
      group.is_flying = false;
      group.open != nullptr ? group.open->may_leave.notify_one()
                            : void(process.groups.erase(place));
    };
    try {
      absl::StatusOr<SecretBytes> response = CallUntil(deadline, method, AsBytes(company->request));
      if (response.ok()) {
        company->answer.set_value(std::make_shared<SecretBytes>(*std::move(response)));
      } else {
        company->answer.set_value(response.status());
      }
    } catch (...) {
      company->answer.set_exception(std::current_exception());
    }
  } else {
    lock.unlock();
  }
  ASSIGN_OR_RETURN(std::shared_ptr<const SecretBytes> bytes, company->answered.get());
  return Share{std::move(bytes), index};
}

}  // namespace pathseal::blocking
