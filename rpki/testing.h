// For tests: files of router keys, as validators write them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "bgpsec/testing/reference.h"
#include "rpki/key_set.h"

namespace pathseal::rpki {

using reference::Router;

// A new, empty folder.
std::filesystem::path MakeFolder();

// Replaces the file in one step, and returns its path.
std::string WriteFile(const std::filesystem::path& path, std::string_view bytes);

inline Router Under(uint32_t asn, Router router) {
  router.asn = asn;
  return router;
}

// Sorted.
std::vector<RouterKey> KeysOf(const std::vector<Router>& routers);

// As rpki-client writes them. `more` goes into the entry.
std::string JsonEntry(const Router& router, std::string_view more = "");
std::string JsonFeed(std::string_view entries);
std::string FeedOf(const std::vector<Router>& routers);

// As FORT writes it.
std::string CsvOf(const std::vector<Router>& routers);

std::string SlurmOf(std::string_view filters, const std::vector<Router>& assertions);

// In DER, and expired. `ases` is in OpenSSL's syntax, such as "AS:1-5,AS:9", or empty for none.
std::string CertificateOf(const Router& router, const std::string& ases);

}  // namespace pathseal::rpki
