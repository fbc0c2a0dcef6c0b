// Cuts a validator's JSON down before it is parsed. A JSON library would hold the whole file, which
// is hundreds of megabytes of ROAs around a few router keys.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pathseal::rpki {

// Whether a top-level member of this name holds router keys.
bool NamesKeyArray(std::string_view name);

// Takes a validator's output in pieces, and keeps all but the contents of the top-level arrays
// that hold no router keys. A million ROAs so cost no memory; they are checked only for balance.
class FeedPruner {
 public:
  void Append(std::string_view piece);

  // rpki-prover writes its keys as a bare array. These two go around such text, and make it a
  // member.
  void BeginBareArray() {
    Append(R"({"routerKeys":)");
    is_bare_array_ = true;
  }
  void EndBareArray() { Append("}"); }
  bool is_bare_array() const { return is_bare_array_; }

  // Whether every bracket and string so far has been closed.
  bool whole() const { return depth_ == 0 && !in_string_; }

  // Takes the entries that are whole out of the open array of keys, so that it need not be held
  // either. They come as a JSON array with a 0 after the last; or nothing if there are none.
  std::string TakeEntries();

  std::string& kept() { return kept_; }

 private:
  std::string kept_;
  std::string name_;  // The last string at the top level.
  // Where in `kept_` the contents of the open array of keys start, or 0; and its latest object.
  size_t entries_at_ = 0, last_entry_at_ = 0;
  int64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool dropping_ = false;
  bool is_bare_array_ = false;
};

}  // namespace pathseal::rpki
