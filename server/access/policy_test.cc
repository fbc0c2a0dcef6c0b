#include "server/access/policy.h"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <random>

namespace pathseal::server {
namespace {

TEST(PolicyTest, PatternsMatchAsTheShellsDo) {
  std::mt19937 random(1);
  const auto draw = [&](std::string_view alphabet) {
    std::string text(random() % 7, ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    return text;
  };
  for (int i = 0; i < 50'000; ++i) {
    const std::string pattern = draw("ab*"), name = draw("ab");
    ASSERT_EQ(MatchesPattern(pattern, name), fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
        << pattern << " on " << name;
  }
}

TEST(PolicyTest, GrantsDoNotMix) {
  const Policy policy = Policy::Parse(R"({"grants": [
      {"identities": ["R1.example", "spiffe://lab/Job"], "operations": ["sign"], "keys": ["a-*"]},
      {"identities": ["r1.example"], "operations": ["delete"], "keys": ["b"]}]})")
                            .value();
  const auto allows = [&](const std::string& who, Right right,
                          std::optional<std::string_view> key) {
    return policy.Allows({&who, 1}, right, key);
  };
  EXPECT_TRUE(allows("r1.EXAMPLE", Right::kSign, "a-1"));
  EXPECT_TRUE(allows("r1.example", Right::kRead, "b"));
  EXPECT_TRUE(allows("spiffe://lab/Job", Right::kSign, std::nullopt));
  EXPECT_FALSE(allows("spiffe://lab/job", Right::kSign, "a-1"));
  EXPECT_FALSE(allows("spiffe://lab/Job", Right::kDelete, std::nullopt));
  EXPECT_FALSE(allows("r1.example", Right::kSign, "b"));
  EXPECT_FALSE(allows("r1.example", Right::kDelete, "a-1"));
  EXPECT_FALSE(allows("r1.example", Right::kRead, "c"));
  EXPECT_FALSE(allows("*.example", Right::kSign, "a-1"));
  EXPECT_FALSE(allows(std::string("r1.example\0.evil", 16), Right::kSign, "a-1"));
}

TEST(PolicyTest, AMistakeIsNamed) {
  const std::pair<std::string, std::string_view> cases[] = {
      {R"("identities": ["a"], "operations": ["sign"], "key": ["k"])", "\"key\""},
      {R"("identities": ["a"], "operations": ["sign"])", "list of keys"},
      {R"("identities": "a", "operations": ["sign"], "keys": ["k"])", "list of identities"},
      {R"("identities": ["a"], "operations": [""], "keys": ["k"])", "empty"},
      {R"("identities": ["a"], "operations": ["Sign"], "keys": ["k"])", "\"Sign\""},
      {R"("identities": ["*.a"], "operations": ["sign"], "keys": ["k"])", "\"*.a\""},
      {R"("identities": ["a"], "operations": ["sign"], "keys": ["K?"])", "\"K?\""},
      {R"("identities": ["a"], "operations": ["sign"], "keys": ["k"], "keys": ["*"])", "twice"},
      {R"("identities": ["a"], )", "malformed"}};
  for (const auto& [grant, words] : cases) {
    const absl::Status status = Policy::Parse(R"({"grants": [{)" + grant + "}]}").status();
    EXPECT_NE(status.message().find(words), std::string_view::npos) << status;
  }
}

}  // namespace
}  // namespace pathseal::server
