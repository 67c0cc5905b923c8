#include "common/pins/known_bmcs.hpp"

#include <fcntl.h>

#include <algorithm>

#include "common/base/file.hpp"

namespace rh::targets {
namespace {

constexpr std::size_t kFileBytes = 16 * 1024 * 1024;

// The line with no BOM or comment, split at its first space.
std::pair<std::string_view, std::string_view> fields(std::string_view line) {
  line = text::trim(text::without_bom(line.substr(0, line.find('#'))));
  const std::size_t space = std::min(line.find_first_of(" \t"), line.size());
  return {line.substr(0, space), line.substr(space)};
}

std::string text_of(const std::string& path) {
  return file_exists(path) ? read_file(path, kFileBytes).or_throw() : "";
}

Fd lock(const std::string& path) {
  make_folders(folder_of(path)).or_throw();
  return lock_file(path + ".lock").or_throw();
}

}  // namespace

KnownBmcs KnownBmcs::load(const std::string& path) {
  return parse(text_of(path), path);
}

KnownBmcs KnownBmcs::parse(const std::string& text, const std::string& path) {
  KnownBmcs known;
  known.path_ = path;
  known.take_in(text);
  return known;
}

void KnownBmcs::take_in(std::string_view lines) {
  if (lines == seen_) return;
  if (!lines.starts_with(seen_)) {
    seen_.clear();
    pins_.clear();
  }
  auto number = std::count(seen_.begin(), seen_.end(), '\n');
  for (const std::string& entry : text::split(lines.substr(seen_.size()), '\n')) {
    ++number;
    const auto [address, digest] = fields(entry);
    if (address.empty()) continue;
    const auto bmc = Origin::parse(address);
    const auto pin = Fingerprint::parse(digest);
    if (!bmc || !pin)
      fail(error(ErrorKind::config, "{}:{}: expected 'HOST:PORT sha256:HEX'", path_, number)
               .advise("correct or remove this line"));
    if (pins_.emplace(bmc->endpoint.text(), *pin).first->second != *pin) {
      fail(error(ErrorKind::config, "{}:{}: {} already has another pin", path_, number, bmc->endpoint.text())
               .advise("remove the old line"));
    }
  }
  seen_ = lines;
}

std::optional<Fingerprint> KnownBmcs::find(const Endpoint& bmc) const {
  const auto pin = pins_.find(bmc.text());
  return pin != pins_.end() ? std::optional(pin->second) : std::nullopt;
}

std::string KnownBmcs::line(const Endpoint& bmc, const Fingerprint& pin) {
  return bmc.text() + " " + pin.text();
}

Result<Fingerprint> KnownBmcs::remember(const Endpoint& bmc, const Fingerprint& pin) {
  return attempt([&] {
    const Fd held = lock(path_);
    take_in(text_of(path_));
    if (const auto earlier = find(bmc)) return *earlier;
    const std::string added = (seen_.empty() || seen_.ends_with('\n') ? "" : "\n") + line(bmc, pin) + "\n";
    if (const Status written =
            write_all(open_file(path_, O_WRONLY | O_CREAT | O_APPEND, 0644).or_throw().get(), added);
        !written) {
      fail(written.error().within("cannot save a pin in " + path_));
    }
    seen_ += added;
    pins_.emplace(bmc.text(), pin);
    return pin;
  });
}

Status KnownBmcs::replace(const Endpoint& bmc, const Fingerprint& pin) {
  return attempt([&] {
    const Fd held = lock(path_);
    std::vector<std::string> lines = text::split(text_of(path_), '\n');
    if (lines.back().empty()) lines.pop_back();
    std::erase_if(
        lines, [&](const std::string& entry) { return Origin::parse(fields(entry).first) == Origin{bmc}; });
    lines.push_back(line(bmc, pin) + "\n");
    replace_file(path_, text::join(lines, "\n"), 0644).or_throw();
    take_in(text_of(path_));
    return kOk;
  });
}

}  // namespace rh::targets
