#include "mockups/tree_files.hpp"

#include <fcntl.h>

#include <filesystem>

#include "common/base/file.hpp"
#include "common/json_output/output.hpp"
#include "common/json_repair/repair.hpp"

namespace rh::mock {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kFileBytes = 256U << 20U;
constexpr json::Limits kFileLimits{.depth = 128, .values = 20'000'000};

json::Value load_folders(const fs::path& top) {
  // DMTF's long form holds redfish/v1/; its short form starts at the service root.
  const bool long_form = fs::is_directory(top / "redfish");
  json::Object resources;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(top)) {
    if (entry.path().filename() != "index.json") continue;
    const fs::path below = fs::relative(entry.path(), top).parent_path();
    resources.emplace_back((fs::path(long_form ? "/" : kRoot) / below).string(), load_json(entry.path()));
  }
  return resources;
}

}  // namespace

json::Value load_json(const std::string& file) {
  Result<json::Value> parsed = json::parse_lenient(read_file(file, kFileBytes).or_throw(), kFileLimits);
  if (!parsed) fail(ErrorKind::config, "{}: {}", file, parsed.error().message());
  return std::move(parsed).or_throw();
}

Tree load_tree(const std::string& file_or_folder) {
  Tree tree(fs::is_directory(file_or_folder) ? load_folders(file_or_folder) : load_json(file_or_folder));
  if (tree.paths().empty()) {
    fail(error(ErrorKind::config, "{} holds no resource", file_or_folder)
             .advise("give a JSON object from URL path to body, or a folder of index.json files"));
  }
  return tree;
}

void write_folders(const Tree& tree, const std::string& folder) {
  for (const std::string& path : tree.paths()) {
    const Resource* resource = tree.find(path);
    if (resource == nullptr || resource->status != 200 || path.find('?') != std::string::npos) continue;
    const fs::path below = fs::path(path).relative_path().lexically_normal();
    if (below.string().starts_with("..")) fail(ErrorKind::config, "{} would lie outside {}", path, folder);
    fs::create_directories(folder / below);
    const Fd file = open_file(folder / below / "index.json", O_WRONLY | O_CREAT | O_TRUNC, 0644).or_throw();
    write_all(file.get(), pretty(resource->body) + "\n").or_throw();
  }
}

}  // namespace rh::mock
