// What one side of a session has said and the other has yet to hear, in its order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "gateway/routes/desk.h"

namespace pathseal::gateway {

// A job with a question holds up those behind it until the server has answered, or cannot. Batches
// form by themselves: a question leaves at once, unless two batches are under way.
template <class Job>
class JobQueue {
 public:
  // `common` has no questions. `wake` runs when a job may have become ready.
  JobQueue(Desk& desk, Batch common, std::function<void()> wake)
      : desk_(desk), common_(std::move(common)), wake_(std::move(wake)) {}

  JobQueue(const JobQueue&) = delete;

  // The desk may keep a ticket for longer than its session lasts.
  ~JobQueue() {
    for (const auto& ticket : tickets_) ticket->wake = [] {};
  }

  // `bytes` is the memory that the job keeps alive.
  void Push(Job job, size_t bytes, std::optional<Question> question = std::nullopt) {
    Place& place = places_.emplace_back(std::move(job), bytes + sizeof(Place), std::move(question));
    bytes_ += place.bytes;
    if (place.question) unasked_.push_back(&place);
  }

  bool empty() const { return places_.empty(); }
  bool is_full() const { return bytes_ >= kMostBytes; }

  // Work that the gateway gives itself leaves half of the room to the session.
  bool takes_chores() const { return desk_.up() && bytes_ < kMostBytes / 2; }

  void Ask() {
    std::erase_if(tickets_, [](const auto& ticket) { return ticket->done; });
    while (!unasked_.empty() && tickets_.size() < kBatchesAtOnce) {
      const auto ticket = std::make_shared<Ticket>(common_, wake_);
      std::vector<Question>& questions = ticket->batch.questions;
      const uint8_t pcount = unasked_.front()->question->pcount;
      size_t bytes = 0;
      std::erase_if(unasked_, [&](Place* place) {
        if (bytes >= kMostBytes / kBatchesAtOnce || place->question->pcount != pcount) return false;
        bytes += place->bytes;
        place->ticket = ticket;
        place->index = questions.size();
        questions.push_back(*place->question);
        return true;
      });
      desk_.Submit(ticket);
      if (!ticket->done) tickets_.push_back(ticket);
    }
  }

  bool is_ready() const {
    if (places_.empty()) return false;
    const Place& first = places_.front();
    return !first.question || (first.ticket != nullptr && first.ticket->done);
  }

  // Needs is_ready(). Calls take(job, answers, index), where `answers` is null if there are none.
  template <class Take>
  void Pop(const Take& take) {
    const Place first = std::move(places_.front());
    places_.pop_front();
    bytes_ -= first.bytes;
    const bool is_answered = first.ticket != nullptr && first.ticket->answers;
    take(first.job, is_answered ? &*first.ticket->answers : nullptr, first.index);
  }

 private:
  static constexpr size_t kMostBytes = 1 << 20;  // About 2,000 signed routes.
  static constexpr size_t kBatchesAtOnce = 2;

  struct Place {
    Job job;
    size_t bytes;
    std::optional<Question> question;
    std::shared_ptr<Ticket> ticket;
    size_t index = 0;
  };

  Desk& desk_;
  const Batch common_;
  const std::function<void()> wake_;
  std::deque<Place> places_;
  std::vector<Place*> unasked_;
  std::vector<std::shared_ptr<Ticket>> tickets_;
  size_t bytes_ = 0;
};

}  // namespace pathseal::gateway
