#include "rh-cli/review/in_force.hpp"

#include "common/base/digest.hpp"
#include "common/yaml/yaml.hpp"

namespace rh::cli {

Result<bool> FileInForce::is_same_as(const std::string& other_path) const {
  if (!file_exists(other_path)) return !digest.has_value();
  const Result<std::string> text = read_file(other_path, yaml::kFileBytes);
  if (!text) return text.error();
  return sha256_hex(*text) == digest;
}

Result<FilesInForce> FilesInForce::of(const wire::DaemonClient& daemon, Deadline deadline) {
  const Result<json::Value> answer = daemon.call(json::Object{{"call", "files"}}, deadline);
  if (!answer) return answer.error();
  const auto file = [&](std::string_view name) -> std::optional<FileInForce> {
    const json::Value& described = (*answer)["files"][name];
    if (described.is_null()) return std::nullopt;
    return FileInForce{described["path"].text_or(), std::optional<std::string>(described["digest"].text())};
  };
  return FilesInForce{file("targets"), file("pins"), file("policy"),
                      std::optional<std::string>((*answer)["policy_error"].text())};
}

}  // namespace rh::cli
