// One reading of each kind of file.
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "base/status.h"
#include "crypto/encoding/pem.h"
#include "rpki/files/json_feed.h"
#include "rpki/files/key_files.h"
#include "rpki/files/load.h"
#include "rpki/files/slurm.h"
#include "rpki/testing.h"

namespace pathseal::rpki {
namespace {

namespace fs = std::filesystem;
using reference::Mentions;

std::string Utf16(std::string_view ascii, bool big_endian) {
  std::string text = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) text += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return text;
}

std::string Pem(const std::string& der) { return crypto::EncodePem("CERTIFICATE", AsBytes(der)); }

class FilesTest : public testing::Test {
 protected:
  // Returns the keys, sorted, and leaves the rest in list_ and error_.
  std::vector<RouterKey> LoadPath(const fs::path& path) {
    Quota room(kMostRouterKeys);
    KeyFiles files(path, room);
    files.Read(/*force=*/false);
    error_.clear();
    list_ = {};
    for (const auto& [name, file] : files.files()) {
      error_ += file.error.message();
      list_.keys.insert(list_.keys.end(), file.list.keys.begin(), file.list.keys.end());
      list_.skipped += file.list.skipped;
      list_.generated = file.list.generated;
      for (const std::string& warning : file.list.warnings) list_.Warn(warning);
    }
    std::vector<RouterKey> keys;
    keys.reserve(list_.keys.size());
    for (const ListedKey& listed : list_.keys) keys.push_back(listed.key);
    std::ranges::sort(keys);
    return keys;
  }
  std::vector<RouterKey> Load(std::string_view bytes) {
    return LoadPath(WriteFile(folder_ / "keys.txt", bytes));
  }
  std::string Refusal(std::string_view bytes) {
    Load(bytes);
    return error_;
  }
  std::string Warnings() const { return absl::StrJoin(list_.warnings, "\n"); }

  const fs::path folder_ = MakeFolder();
  const Router a_{64496}, b_{65546};
  const std::vector<RouterKey> both_ = KeysOf({a_, b_});
  KeyList list_;
  std::string error_;
};

TEST_F(FilesTest, FilesAsPeopleSaveThemReadLikeCleanOnes) {
  const std::string csv = CsvOf({a_, b_}), rows = csv.substr(csv.find('\n') + 1);
  const std::string pem = Pem(CertificateOf(a_, "AS:64496")) + Pem(CertificateOf(b_, "AS:65546"));
  std::vector<std::string> files = {
      absl::StrReplaceAll(csv, {{",", ";"}}),
      absl::StrReplaceAll(csv, {{",", "\t"}}),
      absl::StrReplaceAll(csv, {{",", " , "}, {"\n", ",,\r"}}),
      absl::StrCat("\"", absl::StrReplaceAll(csv, {{",", "\",\""}, {"\n", "\"\n\""}}), "\"\n"),
      "Our \"router keys, 2024\n\n,,\n" + absl::StrReplaceAll(csv, {{"\n", "\n\n,,\n"}}),
      absl::StrReplaceAll(csv, {{"AS64496", "as64496"}, {"AS65546", "1.10"}}),
      CsvOf({a_}) + CsvOf({b_}),
      csv.substr(0, csv.size() - 1),
      rows,
  };
  for (const std::string& clean : {FeedOf({a_, b_}), csv, pem}) {
    files.insert(files.end(),
                 {clean, "\xef\xbb\xbf" + clean, Utf16(clean, false), Utf16(clean, true),
                  "\n\n" + absl::StrReplaceAll(clean, {{"\n", "\r\n"}})});
  }
  for (const std::string& file : files) {
    EXPECT_EQ(Load(file), both_) << error_ << "\n" << file;
    EXPECT_EQ(list_.skipped, 0u) << Warnings();
  }
}

TEST_F(FilesTest, ReadsEachValidatorsJsonInEverySpelling) {
  const std::string hex = absl::BytesToHexString(b_.ski);
  const std::string colons = absl::StrJoin(b_.ski, ":", [](std::string* out, char byte) {
    *out += absl::AsciiStrToUpper(absl::BytesToHexString({&byte, 1}));
  });
  for (const char* layout :
       {R"({"bgpsec_keys": [{"asn": $0, "ski": "$1", "pubkey": "$2"}]})",
        R"({"routerKeys": [{"asn": $0, "SKI": "$1", "routerPublicKey": "$2"}]})",
        R"({"router-keys": [{"spki": "$2", "ski": "$1", "asn": $0}]})",
        R"( [{"ski": "$1", "asns": [$0], "subjectPublicKeyInfo": {"unSPKI": "$2"}}])"}) {
    for (const char* asn : {"65546", R"("AS65546")", R"("1.10")"}) {
      for (const std::string& ski :
           {hex, colons, absl::Base64Escape(b_.ski), absl::WebSafeBase64Escape(b_.ski)}) {
        for (const std::string& key :
             {absl::Base64Escape(b_.spki), absl::WebSafeBase64Escape(b_.spki)}) {
          const std::string file =
              absl::StrReplaceAll(layout, {{"$0", asn}, {"$1", ski}, {"$2", key}});
          EXPECT_EQ(Load(file), KeysOf({b_})) << file;
        }
      }
    }
  }
}

TEST_F(FilesTest, SkipsUnusableEntriesAndLoadsTheRest) {
  Router wrong_ski(1);
  wrong_ski.ski = a_.ski;
  EXPECT_EQ(Load(JsonFeed(absl::StrJoin(
                {JsonEntry(wrong_ski), JsonEntry(a_), JsonEntry(Router(2, "P-384")),
                 JsonEntry(Router(3, "secp256k1")), JsonEntry(Router(4), R"(, "expires": "soon")"),
                 absl::StrReplaceAll(JsonEntry(b_), {{": 65546", ": 1.10"}}),
                 std::string(R"({"asn": "\u001b[0m"}, 7)"), JsonEntry(b_)},
                ","))),
            both_);
  EXPECT_EQ(list_.skipped, 7u);
  EXPECT_PRED2(Mentions, list_.warnings.at(0), "AS1 with SKI " + absl::BytesToHexString(a_.ski));
  EXPECT_PRED2(Mentions, list_.warnings.at(0), "not that of its key");
  EXPECT_PRED2(Mentions, list_.warnings.at(1), "not a P-256 key");
  EXPECT_FALSE(Mentions(Warnings(), "\x1b"));

  const std::string csv = CsvOf({a_, Router(2, "P-384"), b_, wrong_ski});
  for (const std::string& file : {csv, csv.substr(0, csv.size() - 1)}) {
    EXPECT_EQ(Load(file), both_) << error_;
    EXPECT_EQ(list_.skipped, 2u);
  }
}

TEST_F(FilesTest, AFeedMayHoldNoKeys) {
  for (const std::string& feed : {FeedOf({}), CsvOf({}), std::string(R"({"roas": []})"),
                                  std::string(R"({"bgpsec_keys": null})"),
                                  std::string("ASN,IP Prefix,Max Length\nAS1,10.0.0.0/8,8\n")}) {
    EXPECT_EQ(Refusal(feed), "");
    EXPECT_EQ(list_.keys.size() + list_.skipped, 0u);
  }
}

TEST_F(FilesTest, AFileCutShortIsAnErrorThatNamesIt) {
  const std::string der = CertificateOf(a_, "AS:1"), pem = Pem(der);
  for (const std::string& file : {FeedOf({a_, b_}), der, pem.substr(0, pem.size() - 1)}) {
    for (size_t size = 0; size < file.size(); ++size) {
      ASSERT_PRED2(Mentions, Refusal(file.substr(0, size)), "keys.txt: ") << size;
    }
  }
  // These formats have no end mark, so only a cut inside an entry shows.
  const std::string row = CsvOf({b_}).substr(CsvOf({}).size());
  for (const auto& [whole, next] :
       {std::pair(CsvOf({a_}), row), std::pair(pem, pem), std::pair(der, der)}) {
    for (size_t size = 1; size + 1 < next.size(); ++size) {
      ASSERT_PRED2(Mentions, Refusal(whole + next.substr(0, size)), "keys.txt: ") << size;
    }
  }
}

TEST_F(FilesTest, SaysWhatAFileIsNot) {
  EXPECT_PRED2(Mentions, Refusal("hello\n"), "not a validator's JSON");
  EXPECT_PRED2(Mentions, Refusal(R"({"keys": []})"), "bgpsec_keys");
  EXPECT_PRED2(Mentions, Refusal(R"({"bgpsec_keys": {}})"), "not an array");
  EXPECT_PRED2(Mentions, Refusal(SlurmOf("", {a_})), "--slurm");
  LoadPath(folder_ / "absent");
  EXPECT_PRED2(Mentions, error_, "absent: cannot open it: No such file");
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  LoadPath(folder_ / "pipe");
  EXPECT_PRED2(Mentions, error_, "not a regular file");
}

TEST_F(FilesTest, NoMutationYieldsAnotherKey) {
  std::mt19937 random(5);
  for (const std::string& file : {FeedOf({a_}), CsvOf({a_}), CertificateOf(a_, "AS:1")}) {
    for (int round = 0; round < 300; ++round) {
      for (const RouterKey& key : Load(reference::Mutate(file, random)))
        ASSERT_EQ(key.key, both_[0].key);
    }
  }
}

TEST_F(FilesTest, ThePrunerDropsRoasHoweverTheFeedIsSplit) {
  const std::string feed = FeedOf({a_});
  const size_t roas = feed.find('[') + 1;
  const std::string expected = feed.substr(0, roas) + feed.substr(feed.find("],\n"));
  for (size_t split = 0; split <= feed.size(); ++split) {
    FeedPruner pruner;
    pruner.Append(feed.substr(0, split));
    pruner.Append(feed.substr(split));
    ASSERT_TRUE(pruner.whole());
    ASSERT_EQ(pruner.kept(), expected) << split;
  }
}

TEST_F(FilesTest, ACertificateServesEachOfItsAses) {
  EXPECT_EQ(Load(CertificateOf(a_, "AS:5-6,AS:4294967295")),
            KeysOf({Under(5, a_), Under(6, a_), Under(UINT32_MAX, a_)}));
  EXPECT_EQ(absl::FormatTime("%F", list_.keys.at(0).expires, absl::UTCTimeZone()), "2018-07-01");
  EXPECT_EQ(Load(CertificateOf(a_, "AS:1-65536")).size(), 65'536u);
  EXPECT_PRED2(Mentions, Refusal(CertificateOf(a_, "AS:1-65536,AS:70000")), "65537 ASes");

  EXPECT_EQ(
      Load(Pem(CertificateOf(Router(1, "P-384"), "AS:0-4294967295")) + Pem(CertificateOf(b_, "")) +
           Pem(CertificateOf(b_, "AS:inherit")) + Pem(CertificateOf(a_, "AS:64496"))),
      KeysOf({a_}));
  EXPECT_EQ(list_.skipped, 3u);
}

TEST_F(FilesTest, AFolderMayHoldOtherFiles) {
  WriteFile(folder_ / "a.json", CertificateOf(a_, "AS:64496"));
  WriteFile(folder_ / "deep/er/b.cer", CsvOf({b_}));
  WriteFile(folder_ / ".hidden/c", FeedOf({Router(1)}));
  WriteFile(folder_ / "README", "Our keys:\n- two\n---");
  WriteFile(folder_ / "private.der", a_.PrivateKeyDer());
  EXPECT_EQ(LoadPath(folder_), both_) << error_;
  EXPECT_PRED2(Mentions, Warnings(), "README: it is not");
  WriteFile(folder_ / "cut.json", "{");
  LoadPath(folder_);
  EXPECT_PRED2(Mentions, error_, "cut.json");
}

TEST_F(FilesTest, TakesTheTimeThatAFeedStates) {
  const auto feed = [](std::string_view metadata) {
    return absl::StrCat(R"({"roas": [], "metadata": {)", metadata, "}}");
  };
  for (const char* metadata :
       {R"("buildtime": "2020-01-01T00:00:00Z")", R"("generated": 1577836800)",
        R"("buildtime": "2020-01-01 00:00:00Z")",
        R"("generated": 1999999999, "generatedTime": "2020-01-01T01:00:00+01:00")"}) {
    EXPECT_EQ(Refusal(feed(metadata)), "");
    EXPECT_EQ(list_.generated, absl::FromUnixSeconds(1'577'836'800)) << metadata;
  }
  EXPECT_PRED2(Mentions, Refusal(feed(R"("buildtime": "noon")")), "metadata.buildtime");
}

TEST_F(FilesTest, ReadsAKeyVault) {
  std::string list = "# A comment.\n";
  for (const Router& router : {a_, b_, Router(1)}) {
    const std::string hex = absl::AsciiStrToUpper(absl::BytesToHexString(router.ski));
    absl::StrAppend(&list, router.asn == b_.asn ? "1.10" : absl::StrCat(router.asn), "-SKI: ", hex,
                    "\r\n");
    if (router.asn == 1) continue;
    WriteFile(folder_ / hex.substr(0, 2) / hex.substr(2, 4) / (hex.substr(6) + ".cert"),
              CertificateOf(router, ""));
  }
  WriteFile(folder_ / "priv-ski-list.txt", list);
  for (const fs::path& path : {fs::path(WriteFile(folder_ / "ski-list.txt", list)), folder_}) {
    EXPECT_EQ(LoadPath(path), both_) << error_;
    EXPECT_EQ(list_.skipped, 1u);
    EXPECT_PRED2(Mentions, Warnings(), "is missing");
  }
  const std::string slip = "7 SKI: " + std::string(40, 'A') + "\n";
  EXPECT_EQ(
      LoadPath(WriteFile(folder_ / "ski-list.txt", "Title\n" + slip + list + "\xef\xbb\xbf#\n")),
      both_);
  EXPECT_EQ(list_.skipped, 2u);
  EXPECT_PRED2(Mentions, Refusal(list.substr(0, list.size() - 6)), "cut short");
}

TEST_F(FilesTest, SlurmFiltersByAsOrSkiOrBoth) {
  const std::string filters =
      absl::Substitute(R"({"asn": 1}, {"SKI": "$0"}, {"asn": 2, "SKI": "$1"})",
                       absl::WebSafeBase64Escape(a_.ski), absl::Base64Escape(b_.ski));
  const Slurm slurm =
      LoadSlurm(WriteFile(folder_ / "s", Utf16(SlurmOf(filters, {a_}), false))).value();
  const auto removes = [&](uint32_t asn, const Router& router) {
    return slurm.Removes(KeysOf({Under(asn, router)})[0]);
  };
  EXPECT_TRUE(removes(1, b_) && removes(9, a_) && removes(2, b_));
  EXPECT_FALSE(removes(3, b_) || removes(2, Router(2)));
  EXPECT_EQ(slurm.assertions, KeySet({both_[0]}));
}

TEST_F(FilesTest, SlurmWithAMisspeltMemberIsRefused) {
  const std::string good = SlurmOf(R"({"asn": 1})", {a_});
  const auto refusal = [&](const std::string& text) {
    return std::string(LoadSlurm(WriteFile(folder_ / "local.json", text)).status().message());
  };
  EXPECT_EQ(refusal(good), "");
  for (const std::string name :
       {"slurmVersion", "validationOutputFilters", "prefixFilters", "bgpsecFilters",
        "locallyAddedAssertions", "bgpsecAssertions", "asn", "SKI", "routerPublicKey", "comment"}) {
    const std::string error = refusal(absl::StrReplaceAll(good, {{name + '"', name + "x\""}}));
    EXPECT_PRED2(Mentions, error, "local.json: ");
    EXPECT_PRED2(Mentions, error, name + "x");
  }
  EXPECT_PRED2(Mentions, refusal(SlurmOf(R"({"comment": "all?"})", {})), "needs asn, SKI or both");
  EXPECT_PRED2(Mentions, refusal(SlurmOf(R"({"asn": 1, "asn": 2})", {})), "twice");
  EXPECT_PRED2(Mentions, refusal(R"({"slurmVersion": 3})"), "1 or 2");
  EXPECT_PRED2(Mentions, refusal(good.substr(0, 100)), "cut short");
}

TEST_F(FilesTest, SlurmAppliesWholeOrNotAtAll) {
  const auto refusal = [&](const std::string& text) {
    return std::string(LoadSlurm(WriteFile(folder_ / "local.json", text)).status().message());
  };
  const std::string ski = absl::Base64Escape(a_.ski);
  for (const char* nothing : {"null", R"("")", R"(" ")"}) {
    for (const char* filter : {R"({"asn": 1, "SKI": $0})", R"({"asn": $0, "SKI": "$1"})"}) {
      EXPECT_PRED2(
          Mentions,
          refusal(SlurmOf(absl::StrReplaceAll(filter, {{"$0", nothing}, {"$1", ski}}), {})),
          "empty or null");
    }
  }
  EXPECT_PRED2(Mentions, refusal(SlurmOf(R"({"asn": 1}, {"SKI": "Zm9v"})", {})),
               "entry 2 of bgpsecFilters: the SKI has 3 bytes");
  Router impostor = b_;
  impostor.ski = a_.ski;
  EXPECT_PRED2(Mentions, refusal(SlurmOf("", {a_, impostor})), "not that of its key");
  EXPECT_PRED2(Mentions, refusal(SlurmOf("", {a_, Router(4, "P-384")})), "not a P-256 key");
}

TEST_F(FilesTest, WhatOnlyResemblesAFeedIsRefused) {
  for (const char* json : {R"({"metadata": {"name": "web"}, "kind": "Pod"})", R"({"roas": 3})"}) {
    EXPECT_PRED2(Mentions, Refusal(json), "no validator's output");
  }
  const std::string row =
      absl::StrCat(a_.asn, ",", absl::BytesToHexString(a_.ski), ",", absl::Base64Escape(a_.spki));
  EXPECT_PRED2(Mentions, Refusal("ASN,SKI,SPKI,note\n" + row + ",\"open\n" + row + ",\n"),
               "never closed");
}

TEST_F(FilesTest, AFeedIsReadInPartsWhereverItIsCut) {
  const auto count = [](std::string_view text, size_t cut) -> absl::StatusOr<size_t> {
    FeedPruner feed;
    KeyList list;
    for (const std::string_view piece : {text.substr(0, cut), text.substr(cut)}) {
      feed.Append(piece);
      RETURN_IF_ERROR(TakeWholeEntries(feed, list));
    }
    RETURN_IF_ERROR(ParseJsonFeed(feed, list));
    return 10 * list.keys.size() + list.skipped;
  };
  const std::string a = JsonEntry(a_, R"(, "more": [{"x": "]}"}])"), b = JsonEntry(b_);
  const std::string good = JsonFeed(a + ", 7, " + b + ",\n" + a);
  for (size_t cut = 0; cut < good.size(); ++cut) ASSERT_EQ(count(good, cut).value(), 31U) << cut;
  for (const char* entries : {"$0$1", "$0,,$1", ",$0", "$0,", "1$0,$1", "1.$0"}) {
    const std::string bad = JsonFeed(absl::StrReplaceAll(entries, {{"$0", a}, {"$1", b}}));
    for (size_t cut = 0; cut < bad.size(); cut += 7) ASSERT_FALSE(count(bad, cut).ok()) << bad;
  }
}

TEST_F(FilesTest, KeysAreBoundedAcrossFilesAndTheLastGoodOnesStay) {
  const std::string wide = CertificateOf(a_, "AS:1-400");
  Quota room(1000);
  KeyFiles one(WriteFile(folder_ / "one", wide), room), two(WriteFile(folder_ / "two", wide), room);
  one.Read(true);
  two.Read(true);
  EXPECT_EQ(room.left(), 200U);
  for (const std::string& more : {wide + wide, CertificateOf(a_, "AS:1-601")}) {
    WriteFile(folder_ / "two", more);
    two.Read(true);
    const KeyFiles::File& file = two.files().begin()->second;
    EXPECT_PRED2(Mentions, file.error.message(), "the limit is");
    EXPECT_EQ(file.list.keys.size(), 400U);
  }
  WriteFile(folder_ / "two", CertificateOf(a_, "AS:1-600"));
  two.Read(true);
  EXPECT_TRUE(two.files().begin()->second.error.ok());
  EXPECT_EQ(room.left(), 0U);

  Quota little(600);
  KeyFiles rotated(folder_ / "rotated", little);
  WriteFile(folder_ / "rotated/monday", wide);
  rotated.Read(true);
  fs::rename(folder_ / "rotated/monday", folder_ / "rotated/tuesday");
  rotated.Read(false);
  EXPECT_EQ(rotated.files().at(folder_ / "rotated/tuesday").list.keys.size(), 400U);
  EXPECT_EQ(little.left(), 200U);
}

TEST_F(FilesTest, ReadsWhatRealToolsWrote) {
  if (reference::PublicDataFolder().empty()) GTEST_SKIP() << "needs PATHSEAL_TEST_DATA";
  const fs::path data = reference::PublicDataFolder() + "/router-keys";
  const std::vector<RouterKey> example = LoadPath(data / "rfc8608.rpki-client.json");
  EXPECT_EQ(example.size(), 2u);
  for (const char* name : {"rfc8608.routinator.json", "rfc8608.fort.json", "rfc8608.fort.csv"}) {
    EXPECT_EQ(LoadPath(data / name), example) << name;
  }
  for (const auto& [name, keys, skipped] : std::vector<std::tuple<std::string, size_t, size_t>>{
           {"rpki-client.json", 3, 0},
           {"routinator-placeholder.json", 0, 2},
           {"routinator-placeholder.jsonext", 0, 2},
           {"as-range.cer", 6003, 0},
           {"nist-vault", 13, 0}}) {
    EXPECT_EQ(LoadPath(data / name).size(), keys) << name << error_;
    EXPECT_EQ(list_.skipped, skipped) << name << Warnings();
  }
  EXPECT_EQ(LoadSlurm(data / "rfc8608.slurm.json").value().assertions.size(), 2u);
  EXPECT_EQ(LoadSlurm(data / "fort.slurm.json").value().filters.size(), 1u);
  // Its filters have SKIs of 16 bytes.
  EXPECT_PRED2(Mentions, LoadSlurm(data / "stayrtr.slurm.json").status().message(), "16 bytes");
}

}  // namespace
}  // namespace pathseal::rpki
