#include "rh-read/redfish/fault.hpp"

#include <Poco/RegularExpression.h>

#include <algorithm>

#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {
namespace {

// "PSU.Slot.2", "PS2 Status" and "power supply 2" all give "ps 2".
std::set<std::string> designators_in(const std::string& words) {
  static const Poco::RegularExpression kNumbered(
      "(?<![a-z])(?:(power supply|psu|ps)|(processor|proc|cpu)|(drive|disk)|(fan)|(dimm))"
      "(?:[ ._]*(?:unit|slot|bay|socket|embedded))?[ ._]*([a-z]?[0-9]+[a-z]?)(?![a-z0-9])");
  constexpr std::size_t kLongest = 1000, kNumber = 6;
  const std::string lower = text::lower(words.substr(0, kLongest));
  std::set<std::string> found;
  Poco::RegularExpression::MatchVec groups;
  for (std::size_t at = 0; at < lower.size() && kNumbered.match(lower, at, groups) > 0;
       at = groups[0].offset + groups[0].length) {
    const auto noun =
        std::find_if(groups.begin() + 1, groups.end(), [](const auto& one) { return one.length > 0; });
    found.insert(fmt::format("{} {}", noun - groups.begin(),
                             lower.substr(groups.at(kNumber).offset, groups.at(kNumber).length)));
  }
  return found;
}

bool has_path_of(const Piece& piece, const Fault& fault) {
  return std::ranges::any_of(piece.paths, [&](const std::string& path) {
    return fault.origin == path || fault.origin.starts_with(path + "/");
  });
}

// A bare number is the id of too many things.
bool has_id_of(const Piece& piece, const Fault& fault) {
  return std::ranges::any_of(fault.names, [&](const std::string& name) {
    return !text::parse_integer(name) && std::ranges::any_of(piece.paths, [&](const std::string& path) {
      return text::iequals(last_step(path), name);
    });
  });
}

}  // namespace

HealthPart part_mentioned_in(std::string_view words) {
  if (mentions_any(words, {"storage", "disk", "drive", "raid"})) return HealthPart::storage;
  if (mentions_any(words, {"intrusion", "chassis"})) return HealthPart::chassis;
  if (mentions_any(words, {"power", "psu"})) return HealthPart::power;
  if (mentions_any(words, {"fan", "cooling"})) return HealthPart::fans;
  if (mentions_any(words, {"temp"})) return HealthPart::temperatures;
  if (mentions_any(words, {"volt"})) return HealthPart::voltages;
  if (mentions_any(words, {"memory", "dimm"})) return HealthPart::memory;
  return mentions_any(words, {"cpu", "processor"}) ? HealthPart::processors : HealthPart::faults;
}

Fault fault_from(const Value& entry) {
  Fault fault{.text = message_text(entry).value_or("listed as a fault"),
              .key = message_key(entry),
              .origin = path_in(entry.has("OriginOfCondition") ? entry["OriginOfCondition"]
                                                               : entry["Links"]["OriginOfCondition"])};
  if (const Health said = health_word(entry["Severity"]); said != Health::unknown) fault.health = said;
  if (const auto time =
          first_of(time_of(entry["Timestamp"]), time_of(entry["EventTimestamp"]), time_of(entry["Created"])))
    fault.since = time->time;
  if (const Text name = identity_of(entry["Name"])) fault.names.push_back(*name);
  fault.about = part_mentioned_in(fault.text);
  // One id serves many parts and faults, so the words count too: all but those that may be a reading.
  for (const std::string& word : text::split(fault.text, ' ')) {
    if (!word.empty() && std::string_view("0123456789-+(").find(word.front()) == std::string_view::npos)
      fault.key += " " + word;
  }
  for (const std::string& designator : designators_in(fault.text)) fault.key += " " + designator;
  return fault;
}

std::vector<Fault> conditions_in(const Value& resource) {
  std::vector<Fault> faults;
  for (const Value& condition : resource["Status"]["Conditions"].items()) {
    if (faults.size() == limits::kFaults) break;
    if (health_word(condition["Severity"]) != Health::ok && message_text(condition))
      faults.push_back(fault_from(condition));
  }
  return faults;
}

std::string sentences_of(const std::vector<Fault>& faults) {
  readings::Words sentences;
  for (const Fault& fault : faults) sentences.push_back(fault.text);
  return first_sentences(sentences);
}

std::optional<std::size_t> piece_named_by(const Fault& fault, const std::vector<Piece>& pieces,
                                          const std::function<bool(const Piece&)>& is_near) {
  std::set<std::string> designators = designators_in(text::join(fault.names));
  if (designators.empty()) designators = designators_in(fault.text);
  const std::array<std::function<bool(const Piece&)>, 3> ways{
      [&](const Piece& piece) { return has_path_of(piece, fault); },
      [&](const Piece& piece) { return has_id_of(piece, fault) && is_near(piece); },
      [&](const Piece& piece) {
        return piece.area == fault.about && !designators.empty() &&
               designators_in(piece.part.name) == designators && is_near(piece);
      }};
  for (const auto& fits : ways) {
    // A supply's sensors bear its number too. One that shows a fault is meant first, and then the part.
    std::multimap<std::pair<bool, bool>, std::size_t, std::greater<>> ranked;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      if (fits(pieces[i]))
        ranked.emplace(std::pair(is_alarm(pieces[i].part.health), pieces[i].replaceable), i);
    }
    if (!ranked.empty() && ranked.count(ranked.begin()->first) == 1) return ranked.begin()->second;
  }
  return std::nullopt;
}

}  // namespace rh::redfish
