#include "bgpsec/capture/sessions.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"

namespace pathseal::bgpsec::capture {
namespace {

constexpr uint16_t kBgpPort = 179;

std::string BytesOf(const Endpoint& end) {
  std::string bytes(AsString(end.address));
  AppendU16(bytes, end.port);
  return bytes;
}

}  // namespace

// What one side's stream yields.
class Sessions::Direction final : public Stream::Listener {
 public:
  Direction(Sessions& owner, Connection& connection, size_t sender)
      : owner_(owner), from_(connection.sides[sender]), to_(connection.sides[1 - sender]) {}

  void OnMessage(ByteView message) override {
    const uint8_t type = message[kMessageHeaderSize - 1];
    if (type == kOpenMessage) from_.speaker.Open(message);
    if (type != kUpdateMessage) return;
    mrt::Entry common{.time = owner_.time_,
                      .peer_as = from_.speaker.asn(),
                      .local_as = to_.speaker.asn(),
                      .peer_address = AsBytes(from_.address),
                      .asn_size = from_.speaker.AsnSize(to_.speaker)};
    std::vector<mrt::Entry> entries;
    if (!from_.speaker
             .ReadUpdate(message, to_.speaker, owner_.add_path_, common, entries, owner_.remarks_)
             .ok()) {
      common.route = {.update = message, .add_path = owner_.add_path_.value_or(false)};
      owner_.callbacks_.on_route(common, /*has_prefix=*/false);
    }
    for (mrt::Entry& entry : entries) {
      entry.FinishRoute();
      if (WasSentByLocalAs(entry)) {
        entry.peer_as = owner_.ends_.local_as;
        entry.local_as = owner_.ends_.peer_as;
        owner_.sent_routes_ += entry.local_as == 0;
        if (entry.local_as == 0) continue;
      }
      owner_.callbacks_.on_route(entry, /*has_prefix=*/true);
    }
  }

  void OnLoss(std::string_view what) override { owner_.callbacks_.on_loss(Named(what)); }
  void OnNote(std::string_view what) override { owner_.callbacks_.on_note(Named(what)); }

 private:
  // A capture has both directions. Without the receiver's OPEN, a side is taken for the local AS
  // while all its routes start with that. One route does not tell: a peer can send ours back.
  bool WasSentByLocalAs(const mrt::Entry& entry) {
    const auto [local_as, peer_as] = owner_.ends_;
    if (entry.local_as != 0 || local_as == 0 || local_as == peer_as) return false;
    if (entry.peer_as != 0 && entry.peer_as != local_as) return false;
    if (from_.role == Role::kPeer) return false;
    const AsPath path = entry.GetAsPath().value_or(AsPath());
    if (path.empty()) return false;
    const bool starts_so = path[0].asns[0] == local_as;
    const bool is_contradicted = starts_so ? to_.role == Role::kLocal : from_.role == Role::kLocal;
    if (is_contradicted)
      OnLoss("it is not clear which side is the local AS; capture the session from its start");
    from_.role = starts_so && !is_contradicted ? Role::kLocal : Role::kPeer;
    return from_.role == Role::kLocal;
  }

  std::string Named(std::string_view what) const {
    return absl::StrCat("from ", AddressToText(AsBytes(from_.address)), " port ", from_.port,
                        " to ", AddressToText(AsBytes(to_.address)), " port ", to_.port, ": ",
                        what);
  }

  Sessions& owner_;
  Side& from_;
  const Side& to_;
};

void Sessions::Add(const Segment& segment, uint32_t time) {
  time_ = time;
  const std::string from = BytesOf(segment.from), to = BytesOf(segment.to);
  const size_t sender = from < to ? 0 : 1;
  const std::string name = sender == 0 ? from + to : to + from;
  auto known = by_name_.find(name);
  if (known != by_name_.end() && known->second->sides[sender].stream.IsEndedBy(segment)) {
    Close(known->second);
    known = by_name_.end();
  }
  if (known == by_name_.end()) {
    if (segment.from.port != kBgpPort && segment.to.port != kBgpPort &&
        !StartsMessage(segment.payload))
      return;
    Connection& fresh = connections_.emplace_back(name);
    fresh.sides[sender] = {std::string(AsString(segment.from.address)), segment.from.port};
    fresh.sides[1 - sender] = {std::string(AsString(segment.to.address)), segment.to.port};
    bytes_ += fresh.bytes();
    known = by_name_.emplace(fresh.name, std::prev(connections_.end())).first;
  }
  connections_.splice(connections_.end(), connections_, known->second);
  Connection& connection = connections_.back();
  bytes_ -= connection.bytes();
  Direction out(*this, connection, sender), back(*this, connection, 1 - sender);
  if ((segment.flags & Segment::kAck) != 0)
    connection.sides[1 - sender].stream.Acknowledge(segment.acknowledged, back);
  connection.sides[sender].stream.Add(segment, time, out);
  bytes_ += connection.bytes();
  while (connections_.size() > kMostConnections || bytes_ > kMostBytes) Close(connections_.begin());
}

void Sessions::Close(std::list<Connection>::iterator connection) {
  bytes_ -= connection->bytes();
  for (const size_t sender : {0, 1}) {
    Direction direction(*this, *connection, sender);
    connection->sides[sender].stream.End(direction);
  }
  by_name_.erase(connection->name);
  connections_.erase(connection);
}

void Sessions::End() {
  while (!connections_.empty()) Close(connections_.begin());
}

}  // namespace pathseal::bgpsec::capture
