#include "common/audit/chain.hpp"

#include <algorithm>

#include "common/base/crypto.hpp"

namespace rh::audit {
namespace {

constexpr std::string_view kHashKey = R"(,"hash":")";
constexpr std::string_view kEnd = "\"}";
constexpr std::size_t kSealBytes = kHashKey.size() + 64 + kEnd.size();

}  // namespace

Sealed seal(json::Value record, Tie tie, const Link& previous) {
  tie.seq = previous.seq + 1;
  tie.prev = previous.hash;
  std::ranges::move(json::encode(tie).edit_members(), std::back_inserter(record.edit_members()));
  std::string line = record.dump();
  line.pop_back();
  const Link link{tie.seq, sha256_hex(line)};
  return {line.append(kHashKey).append(link.hash).append(kEnd), link};
}

bool looks_whole(std::string_view line) {
  return line.size() > kSealBytes && line.substr(line.size() - kSealBytes).starts_with(kHashKey) &&
         line.ends_with(kEnd);
}

std::optional<json::Value> unseal(std::string_view line) {
  Result<json::Value> record = json::parse(line);
  if (!record || !looks_whole(line) ||
      (*record)[json::key<&Link::hash>].text() != sha256_hex(line.substr(0, line.size() - kSealBytes)))
    return std::nullopt;
  return std::move(*record);
}

}  // namespace rh::audit
