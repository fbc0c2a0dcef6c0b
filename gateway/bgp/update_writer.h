// Writes UPDATEs, and packs into one the prefixes that follow each other and can share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "bgpsec/prefix.h"
#include "bgpsec/update.h"

namespace pathseal::gateway {

// An announcement without its prefixes.
struct Outline {
  ByteView next_hop, attributes, path;
  bool is_signed = false;  // Then `path` is a BGPsec_PATH, and otherwise an AS_PATH.
  ByteView marks;          // Large communities to add.
};

// What it has been given is in `out` once it is destroyed.
class UpdateWriter {
 public:
  UpdateWriter(std::string& out, size_t longest_message) : out_(out), longest_(longest_message) {}
  UpdateWriter(const UpdateWriter&) = delete;
  ~UpdateWriter() { Flush(); }

  // False if that would not fit a message. Calls in a row with the same `identity`, unless it is
  // null, have the same outline. IPv4 goes in the classic fields, unless it is signed.
  [[nodiscard]] bool Announce(const bgpsec::Prefix& prefix, const Outline& outline,
                              const std::shared_ptr<const void>& identity = nullptr);
  void Withdraw(const bgpsec::Prefix& prefix);
  void EndOfRib(uint16_t afi);

 private:
  void Begin(uint16_t afi, const Outline* outline, std::shared_ptr<const void> identity);
  bool Add(const bgpsec::Prefix& prefix);
  void Flush();
  void Write();

  std::string& out_;
  const size_t longest_;

  // Of the open message.
  uint16_t afi_ = 0;
  bool announces_ = false, is_classic_ = false;
  std::shared_ptr<const void> identity_;  // Owned, so that no other takes its address.
  std::string attributes_;
  std::string reach_head_;  // What precedes the prefixes in MP_REACH_NLRI or MP_UNREACH_NLRI.
  std::string prefixes_;
};

}  // namespace pathseal::gateway
