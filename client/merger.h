// Merges the lone calls that several threads make at once into batches. Private to the library.
//
// A call that finds none of its kind in flight leaves at once. The next becomes the leader of a
// batch, which later ones join. It leaves when nothing is in flight any more, when it is full, or
// after kPatience. The leader sends it, with the earliest deadline, so nobody waits past their own.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "client/lone_call.h"
#include "client/tries.h"

namespace pathseal::client {

// Thread-safe.
template <class Request>
class Merger {
  using Kind = Lone<Request>;
  using BatchRequest = decltype(Kind::Common({}))::value_type;
  using BatchResponse = Batch<BatchRequest>::Response;

 public:
  // send_alone() makes this call as it is, and send_batch(request) the batch's, both by `deadline`.
  auto Call(const Request& request, Deadline deadline, auto send_alone, auto send_batch)
      -> decltype(send_alone()) {
    const size_t width = Width(request), bytes = request.ByteSizeLong() * width;
    const bool is_small =
        2 * width <= Kind::kMostResults && 2 * bytes <= Kind::kMostBytes && bytes <= kLargestCall;
    auto common = is_small ? Kind::Common(request) : std::nullopt;
    if (!common) return send_alone();
    std::string name = common->SerializeAsString();

    Lock lock(mutex_);
    const auto [group, is_new] = groups_.try_emplace(std::move(name));
    if (is_new) {
      ++group->second.senders;
      return Fly(group, lock, send_alone);
    }
    std::shared_ptr<Company>& open = group->second.open;
    if (open != nullptr && ((open->requests.size() + 1) * width > Kind::kMostResults ||
                            open->bytes + bytes > Kind::kMostBytes)) {
      std::exchange(open, nullptr)->may_leave.notify_one();
    }
    const bool leads = open == nullptr;
    if (leads) open = std::make_shared<Company>();
    const std::shared_ptr<Company> company = open;
    const int place = company->requests.size();
    company->requests.push_back(&request);
    company->bytes += bytes;
    if (leads) {
      Lead(group, lock, *company, *std::move(common), deadline, send_batch);
    } else {
      lock.unlock();
    }
    company->answered.wait();
    const absl::StatusOr<BatchResponse>& response = company->response;
    if (response.ok()) return Kind::Take(company->sent, *response, place);
    if (MayDifferAlone(response.status())) return send_alone();
    return response.status();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  static constexpr size_t kLargestCall = 64 << 10;
  // So that one slow call, as to a replica that hangs, holds up no other for long.
  static constexpr auto kPatience = std::chrono::milliseconds(5);

  // The calls of one batch. They wait for it, so their requests last.
  struct Company {
    std::vector<const Request*> requests;
    size_t bytes = 0;
    std::condition_variable may_leave;
    BatchRequest sent;
    absl::StatusOr<BatchResponse> response;
    std::promise<void> answer;
    const std::shared_future<void> answered = answer.get_future();
  };

  // Calls that may share a batch. It lasts while it has a lone call in flight, or a leader.
  struct Group {
    size_t senders = 0, in_flight = 0;
    std::shared_ptr<Company> open;
  };
  using Groups = std::map<std::string, Group>;

  // One item can spoil a batch, as with a name that is not UTF-8. A later deadline may still be
  // met, and an overloaded server still answers small calls.
  static bool MayDifferAlone(const absl::Status& status) {
    return absl::IsInvalidArgument(status) || absl::IsDeadlineExceeded(status) ||
           absl::IsResourceExhausted(status);
  }

  // Releases the lock, and ends the caller's time as a sender of the group.
  auto Fly(Groups::iterator group, Lock& lock, auto send) {
    ++group->second.in_flight;
    lock.unlock();
    const absl::Cleanup land = [&] {
      const Lock again(mutex_);
      Group& own = group->second;
      if (--own.in_flight == 0 && own.open != nullptr) own.open->may_leave.notify_one();
      if (--own.senders == 0) groups_.erase(group);
    };
    return send();
  }

  void Lead(Groups::iterator group, Lock& lock, Company& company, BatchRequest common,
            Deadline deadline, auto send_batch) {
    Group& own = group->second;
    ++own.senders;
    const auto patience =
        std::min<Deadline::duration>(kPatience, deadline - Deadline::clock::now());
    company.may_leave.wait_for(lock, patience,
                               [&] { return own.in_flight == 0 || own.open.get() != &company; });
    if (own.open.get() == &company) own.open = nullptr;
    const absl::Cleanup tell = [&] { company.answer.set_value(); };
    company.response = Fly(group, lock, [&]() -> absl::StatusOr<BatchResponse> {
      Batch<BatchRequest> batch{std::move(common)};
      for (const Request* request : company.requests) batch.Add(Kind::Item(*request));
      company.sent = std::move(batch.request);
      ASSIGN_OR_RETURN(BatchResponse response, send_batch(company.sent));
      if (std::cmp_equal(batch.Count(response), company.requests.size() * Width(company.sent)))
        return response;
      return absl::InternalError("the server's results do not match the batch's items");
    });
  }

  std::mutex mutex_;
  Groups groups_;
};

}  // namespace pathseal::client
