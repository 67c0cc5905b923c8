#include "common/audit/chain.hpp"

#include "common/base/digest.hpp"

namespace rh::audit {
namespace {

constexpr std::string_view kHashKey = R"(,"hash":")";
constexpr std::string_view kEnd = "\"}";
constexpr std::size_t kSealBytes = kHashKey.size() + 64 + kEnd.size();

}  // namespace

Sealed seal(json::Value record, const Link& previous) {
  std::string line = record.set("seq", previous.seq + 1).set("prev", previous.hash).dump();
  line.pop_back();
  const Link link{previous.seq + 1, sha256_hex(line)};
  return {line.append(kHashKey).append(link.hash).append(kEnd), link};
}

bool looks_whole(std::string_view line) {
  return line.size() > kSealBytes && line.substr(line.size() - kSealBytes).starts_with(kHashKey) &&
         line.ends_with(kEnd);
}

std::optional<json::Value> unseal(std::string_view line) {
  Result<json::Value> record = json::parse(line);
  if (!record || !looks_whole(line) ||
      (*record)["hash"].text() != sha256_hex(line.substr(0, line.size() - kSealBytes)))
    return std::nullopt;
  return std::move(*record);
}

Link link_of(const json::Value& record) {
  return {record["seq"].integer().value_or(0), record["hash"].text_or()};
}

}  // namespace rh::audit
