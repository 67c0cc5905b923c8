#include <gtest/gtest.h>

#include <random>

#include "common/json_repair/repair.hpp"
#include "rh-read/capacity.hpp"
#include "rh-read/redfish/transport/fit.hpp"
#include "rh-read/redfish/transport/flawless_json.hpp"

namespace rh::redfish {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStart = 1h;

void answer_four(Fit& fit, Duration took, std::size_t crowd, Duration now = kStart) {
  for (int i = 0; i < 4; ++i) fit.take_answer(took, crowd, now);
}

TEST(Fit, ABmcAtWhichRequestsQueueGetsOneConnectionForAWhile) {
  Fit fit;
  answer_four(fit, 300ms, 1);
  answer_four(fit, 320ms, 4);
  EXPECT_EQ(fit.connections(kStart), 4U);
  answer_four(fit, 1200ms, 4);
  answer_four(fit, 300ms, 1);
  EXPECT_EQ(fit.connections(kStart), 1U);
  EXPECT_EQ(fit.connections(kStart + limits::kFitLasts), 4U);
}

TEST(Fit, ResourcesThatAreAsSlowByThemselvesWereNotQueueing) {
  Fit fit;
  answer_four(fit, 100ms, 1);
  answer_four(fit, 1000ms, 4);
  answer_four(fit, 1000ms, 1);
  answer_four(fit, 9000ms, 4);
  EXPECT_EQ(fit.connections(kStart), 4U);
}

TEST(Fit, ARefusalNarrowsItAndNeverToNothing) {
  Fit fit;
  fit.take_refusal(2, kStart);
  fit.take_refusal(3, kStart);
  EXPECT_EQ(fit.connections(kStart), 2U);
  fit.take_refusal(0, kStart);
  EXPECT_EQ(fit.connections(kStart), 1U);
  EXPECT_EQ(fit.connections(kStart + limits::kFitLasts), 4U);
}

TEST(Descriptors, ReadsAndRestingConnectionsFitAnyUsableLimit) {
  for (std::size_t limit = 64; limit < 100'000; limit += 61) {
    const reader::Descriptors spent(limit);
    ASSERT_GE(spent.reads, 1U);
    ASSERT_LT(spent.reads * limits::kConnections + spent.resting + 16, limit);
  }
}

TEST(FlawlessJson, ItGivesWhatTheLenientParserDoesOrNothing) {
  const std::string sample =
      R"({"a":[1,-2,0.30000000000000004,1e400,12.1,-0,18446744073709551615,true,null,[],{}],"b":{"a":"x\n\u00e9",)"
      R"("c\t":"\ud83d\ude00 é","d":"\u0001"},"e":"","f":-1.5E-3,"g":4294967296123})";
  const std::string plain =
      text::replace_all(text::replace_all(sample, "1e400,", ""), "18446744073709551615,", "");
  ASSERT_TRUE(parse_if_flawless(plain, {}));
  constexpr std::string_view kLetters = "{}[]\",:\\au0019.e-E d8\xff\n";
  std::mt19937 random(18);
  int agreed = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text = round % 4 == 0 ? sample : plain;
    for (auto edits = random() % 3; edits > 0; --edits)
      text.replace(random() % text.size(), random() % 2, random() % 2, kLetters[random() % kLetters.size()]);
    const json::Limits limits{.depth = 2 + random() % 4, .values = 16 + random() % 16};
    if (const auto quick = parse_if_flawless(text, limits)) {
      const Result<json::Value> lenient = json::parse_lenient(text, limits);
      ASSERT_TRUE(lenient && *lenient == *quick) << text;
      ++agreed;
    }
  }
  EXPECT_GT(agreed, 2000);
}

}  // namespace
}  // namespace rh::redfish
