// A reading as a tool's results: the first page at once, and the rest behind cursors.
#pragma once

#include <deque>
#include <memory>

#include "rh-mcp/snapshot.hpp"
#include "rh-mcp/tool.hpp"

namespace rh::mcp {

struct Taken {
  std::string tool;
  json::Value arguments;
  Time read_at;
  json::Value summary;
  std::vector<std::string> warnings;  // those about no one target
  Snapshot snapshot;
};

// Keeps each reading that did not fit one page, so that its cursors give every item exactly once, and ask
// no BMC again. For any thread.
class Pages {
 public:
  static std::vector<Parameter> parameters();
  // Of a page whose entries have this `data`. The rest is the same for all tools, and is left open.
  static json::Value schema(json::Value data);

  ToolResult first(Taken taken);
  // Fails when the cursor is unknown or too old, or belongs to another question.
  ToolResult next(std::string_view tool, const json::Value& arguments);

 private:
  struct Kept {
    std::string handle;
    Duration since;
    std::size_t bytes;
    std::shared_ptr<const Taken> taken;
  };
  static ToolResult page(const Kept& kept, std::size_t from, const json::Value& arguments);
  void drop_old();

  std::mutex mutex_;
  std::deque<Kept> kept_;  // the one that was used longest ago comes first
};

}  // namespace rh::mcp
