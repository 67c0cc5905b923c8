#include "rh-cli/output/nagios.hpp"

#include "rh-cli/shell/console.hpp"

namespace rh::cli {
namespace {

constexpr std::size_t kLongestStatus = 200;
constexpr std::size_t kLongestDetail = 400;
constexpr std::size_t kMostBytes = 3900;  // Nagios reads 4 KiB of a plugin's output

struct PluginState {
  std::string_view word;
  Exit exit;
};

PluginState plugin_state(Health health) {
  switch (health) {
    case Health::ok:
      return {"OK", Exit{0}};
    case Health::warning:
      return {"WARNING", Exit{1}};
    case Health::critical:
      return {"CRITICAL", Exit{2}};
    case Health::unknown:
      break;
  }
  return {"UNKNOWN", kNagiosUnknown};
}

// A bar starts performance data on any line, and Nagios reads a backslash and an n as a new line.
std::string inert(std::string_view words, std::size_t most) {
  return text::replace_all(text::replace_all(text::printable(words, most), "|", "/"), "\\", "/");
}

std::string status_line(Health health, std::string_view words) {
  return fmt::format("HEALTH {} - {}", plugin_state(health).word, inert(words, kLongestStatus));
}

// The worst first, and those that do not count last.
std::multimap<Health, std::string, std::greater<>> details_of(const std::vector<client::Entry>& entries) {
  std::multimap<Health, std::string, std::greater<>> details;
  for (const client::Entry& entry : entries) {
    if (entry.error) {
      details.emplace(Health::unknown, fmt::format("{}: {}", entry.target, entry.error->message()));
      continue;
    }
    const auto report = json::decode<readings::HealthReport>(entry.data);
    for (const readings::HealthRow& row : health_rows(report)) {
      const Health rank = row.ignored ? Health::ok : row.health.value_or(row.overall);
      const std::string words = problem_cell(row).text;
      if (!words.empty() || rank != Health::ok)
        details.emplace(rank, fmt::format("{}: {}", entry.target, words));
    }
  }
  return details;
}

}  // namespace

// A known fault outranks a BMC that cannot be read, so that one dead BMC hides nothing.
Exit print_nagios(const std::vector<client::Entry>& entries) {
  const readings::HealthCounts counts(client::outcomes_of(entries));
  const auto details = details_of(entries);
  Health health = counts.unreachable + counts.unread > 0 ? Health::unknown : Health::ok;
  for (const auto& [overall, count] : counts.by_health) health = worst(health, overall);
  std::vector<std::string> words;
  if (entries.size() > 1 || health == Health::ok) words.push_back(counts.text());
  if (health != Health::ok && !details.empty()) words.push_back(details.begin()->second);

  std::string out = status_line(health, text::join(words, "; ")) + " |";
  for (const auto& [label, count] : {std::pair("ok", counts.of(Health::ok)),
                                     {"warning", counts.of(Health::warning)},
                                     {"critical", counts.of(Health::critical)},
                                     {"unknown", counts.of(Health::unknown)},
                                     {"acknowledged", counts.acknowledged},
                                     {"unread", counts.unreachable + counts.unread}})
    out += fmt::format(" {}={};;;0;{}", label, count, entries.size());
  out += "\n";
  std::size_t left = details.size();
  for (const auto& [rank, detail] : details) {
    const std::string line = inert(detail, kLongestDetail) + "\n";
    if (out.size() + line.size() > kMostBytes) break;
    out += line;
    --left;
  }
  print(left == 0 ? out : fmt::format("{}and {} more; `rackhands health --problems` shows all\n", out, left));
  return plugin_state(health).exit;
}

Exit print_nagios(const Error& error) {
  print(status_line(Health::unknown, error.message()) + "\n");
  return kNagiosUnknown;
}

}  // namespace rh::cli
