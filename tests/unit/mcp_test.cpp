#include <gtest/gtest.h>

#include <random>

#include "rh-mcp/limits.hpp"
#include "rh-mcp/pages.hpp"
#include "rh-mcp/server.hpp"
#include "rh-mcp/tools.hpp"

namespace rh::mcp {
namespace {

using json::Object;
using json::Value;

// Every message that the server sends for this input. Its daemons are doors that lead nowhere.
std::vector<Value> answers_to(const std::vector<std::string>& pieces) {
  const wire::DaemonClient reader(wire::Daemon::reader, Fd());
  const wire::DaemonClient gate(wire::Daemon::gate, Fd());
  const ClassSet allow{WriteClass::power};
  std::mutex mutex;
  std::vector<Value> sent;
  {
    Server server(all_tools({reader, gate, allow}), {allow}, [&](const Value& message) {
      const std::scoped_lock lock(mutex);
      sent.push_back(message);
    });
    for (const std::string& piece : pieces) server.receive(piece);
    server.end_of_input();
  }
  return sent;
}

TEST(Mcp, DamagedMessagesGetWellFormedAnswersAndNeverAnInternalError) {
  const std::vector<std::string> seeds{
      R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26"}})",
      R"([{"jsonrpc":"2.0","id":2,"method":"ping"},{"jsonrpc":"2.0","id":"a","result":{}}])",
      R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}})",
      R"({"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"get_event_log","arguments":{"since":"1h","count":5}}})",
      R"({"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"get_health","arguments":{"cursor":"ab-1"}}})",
      R"({"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"power_action","arguments":{"target":"a","action":"on","confirm_token":"t"}}})"};
  constexpr std::string_view kBytes = "\"\\{}[],:-019e.\n \xff\x1b";
  std::mt19937 random(1);
  std::vector<std::string> pieces{seeds[0] + "\n"};
  for (int round = 0; round < 2000; ++round) {
    std::string line = seeds[random() % seeds.size()];
    for (auto edits = random() % 3; edits > 0; --edits)
      line.replace(random() % line.size(), random() % 3, random() % 2, kBytes[random() % kBytes.size()]);
    const std::size_t cut = random() % line.size();
    pieces.insert(pieces.end(), {line.substr(0, cut), line.substr(cut) + "\n"});
  }
  pieces.emplace_back(R"({"jsonrpc":"2.0","id":"last","method":"ping"})");

  int last = 0;
  for (const Value& message : answers_to(pieces)) {
    for (const Value& one : message.is_array() ? message.items() : json::Array{message}) {
      ASSERT_EQ(one["jsonrpc"].text(), "2.0");
      ASSERT_NE(one.has("result"), one.has("error")) << one.dump();
      ASSERT_TRUE(one.has("id") ? is_id(one["id"]) : one.has("error")) << one.dump();
      ASSERT_NE(one["error"]["code"].integer(), static_cast<int>(RpcCode::internal)) << one.dump();
      last += one["id"].text() == "last" ? 1 : 0;
    }
  }
  EXPECT_EQ(last, 1);
}

TEST(Mcp, ALineMayBeAsLongAsTheLimitAndNoLonger) {
  std::string line = R"({"jsonrpc":"2.0","id":1,"method":"ping"})";
  line.resize(limits::kLineBytes, ' ');
  const std::vector<Value> answers = answers_to({line, "\n", line, " \n"});
  ASSERT_EQ(answers.size(), 2U);
  EXPECT_TRUE(answers[0].has("result"));
  EXPECT_EQ(answers[1]["error"]["code"].integer(), static_cast<int>(RpcCode::invalid_request));
}

// Targets with two lists each, whose items are numbered through. Some items are larger than a page.
Taken random_reading(std::mt19937& random, std::int64_t& items) {
  const auto words = [&](std::size_t usual) {
    std::string out;
    for (auto length = random() % (random() % 50 == 0 ? 4000 : usual); length > 0; --length) out += "\"€";
    return out;
  };
  std::vector<Sheet> sheets;
  for (auto target = random() % 12 + 1; target > 0; --target) {
    Value data = Object{{"model", words(20)}};
    for (const char* key : {"drives", "volumes"}) {
      Value list = json::Array{};
      for (auto count = random() % 3 == 0 ? 0 : random() % 30; count > 0; --count)
        list.push(Object{
            {"id", items++}, {"health", static_cast<readings::Health>(random() % 4)}, {"name", words(60)}});
      data.set(key, std::move(list));
    }
    sheets.emplace_back(client::Entry{.target = std::to_string(target), .data = data}, "");
  }
  Snapshot snapshot(std::move(sheets));
  Value summary = snapshot.summary("");
  return {"tool",
          Object{},
          now(),
          summary,
          {words(400), words(400), words(400), words(400), words(400)},
          std::move(snapshot)};
}

TEST(Mcp, PagesFitAndGiveEachItemOnceWithProblemsFirst) {
  std::mt19937 random(2);
  Pages pages;
  for (int round = 0; round < 12; ++round) {
    std::int64_t items = 0;
    std::multiset<std::int64_t> seen;
    readings::Health mildest = readings::Health::critical;
    for (Value page = pages.first(random_reading(random, items)).body;;
         page = pages.next("tool", Object{{"cursor", page["cursor"]}}).body) {
      ASSERT_LE(page.dump().size(), limits::kPageBytes);
      const readings::Health before = mildest;
      for (const Value& entry : page["results"].items()) {
        for (const auto& [key, list] : entry["data"].members()) {
          for (const Value& item : list.items()) {
            seen.insert(item["id"].integer().value());
            const auto health = item["health"].as<readings::Health>().value();
            ASSERT_TRUE(!is_alarm(health) || health <= before);
            mildest = std::min(mildest, health);
          }
        }
      }
      if (!page["truncated"].is_true()) break;
    }
    EXPECT_EQ(std::ssize(seen), items);
    EXPECT_EQ(std::ssize(std::set(seen.begin(), seen.end())), items);
  }
}

}  // namespace
}  // namespace rh::mcp
