#include "rh-cli/commands/approver_context.hpp"

#include <future>

#include "rh-cli/call.hpp"
#include "rh-cli/shell/interrupt.hpp"

namespace rh::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kContextWait = 15s, kReaderSlack = 5s;
constexpr std::size_t kProblemsShown = 5;
constexpr std::size_t kLongestFact = 300;

template <typename Data>
std::future<client::Reading> begin_read(const wire::DaemonClient& reader,
                                        const std::vector<std::string>& targets) {
  return std::async(std::launch::async, [&] {
    return client::read(
        reader, {.what = std::string(Data::kName), .targets = targets, .budget_ms = kContextWait.count()},
        until_interrupted(kContextWait + kReaderSlack));
  });
}

template <typename Data>
std::optional<Data> part_of(const client::Reading& reading, const std::string& target,
                            readings::Notes& notes) {
  const auto entry = std::ranges::find(reading.entries, target, &client::Entry::target);
  const std::optional<Error> problem = entry == reading.entries.end() ? reading.cut_short : entry->error;
  if (problem) notes.push_back(fmt::format("{} was not read: {}", Data::kName, problem->cause));
  if (problem || entry == reading.entries.end()) return std::nullopt;
  return json::decode<Data>(entry->data);
}

void add_health(const readings::HealthReport& health, std::vector<std::string>& words) {
  words.push_back(fmt::format("power is {}, and health is {}", health.power_state.value_or("unknown"),
                              name_of(health.overall)));
  for (std::size_t i = 0; i < std::min(health.problems.size(), kProblemsShown); ++i) {
    const readings::Problem& one = health.problems[i];
    words.push_back(fmt::format("{}{}{} ({}{})", one.component, one.detail.empty() ? "" : ": ", one.detail,
                                name_of(one.health), one.ignored ? ", ignored" : ""));
  }
  if (health.problems.size() > kProblemsShown)
    words.push_back(counted(health.problems.size() - kProblemsShown, "more problem"));
}

void add_media(const readings::VirtualMedia& media, std::vector<std::string>& words) {
  const std::size_t before = words.size();
  for (const readings::Slot& slot : media.slots) {
    if (slot.inserted == false) continue;
    words.push_back(fmt::format("slot {} {} {}", slot.id.value_or("?"), slot.inserted ? "holds" : "may hold",
                                text::mask_url_secrets(slot.image.value_or("an image"))));
  }
  if (!media.notes.empty()) words.emplace_back("not every slot of virtual media could be read");
  if (words.size() == before) words.emplace_back("no image is inserted");
}

}  // namespace

std::vector<ApproverContext> contexts_of(const wire::DaemonClient& reader,
                                         const std::vector<client::PlanView>& plans) {
  std::set<std::string> names;
  for (const client::PlanView& plan : plans) names.insert(plan.target);
  if (names.empty()) return {};
  const std::vector<std::string> targets(names.begin(), names.end());
  std::array reads{begin_read<readings::HealthReport>(reader, targets),
                   begin_read<readings::Boot>(reader, targets),
                   begin_read<readings::VirtualMedia>(reader, targets)};
  const client::Reading health = reads[0].get(), boot = reads[1].get(), vmedia = reads[2].get();

  std::vector<ApproverContext> contexts;
  for (const client::PlanView& plan : plans) {
    ReaderFacts facts;
    facts.health = part_of<readings::HealthReport>(health, plan.target, facts.notes);
    facts.boot = part_of<readings::Boot>(boot, plan.target, facts.notes);
    facts.vmedia = part_of<readings::VirtualMedia>(vmedia, plan.target, facts.notes);
    contexts.push_back({plan.machine.value_or(calls::MachineFacts{}), std::move(facts), {plan.reason}});
  }
  return contexts;
}

std::vector<std::string> in_words(const calls::MachineFacts& facts) {
  std::vector<std::string> words{
      facts.tags.empty() ? "it has no tags" : "its tags are " + text::join(facts.tags),
      facts.budgets.empty() ? "it is in no budget" : "its budgets are " + text::join(facts.budgets)};
  if (!facts.last_writes || facts.last_writes->empty()) {
    words.emplace_back(facts.last_writes ? "no write to it is on record"
                                         : "the record of its writes cannot be read");
    return words;
  }
  const Time last = std::ranges::max_element(*facts.last_writes, {}, [](const auto& write) {
                      return write.second;
                    })->second;
  std::vector<std::string> latest;
  for (const auto& [write, time] : *facts.last_writes) {
    if (time == last) latest.push_back(write);
  }
  words.push_back(fmt::format("it was last written to at {} ({})", format_time(last), text::join(latest)));
  return words;
}

std::vector<std::string> in_words(const ReaderFacts& facts) {
  std::vector<std::string> words;
  if (facts.health) add_health(*facts.health, words);
  if (facts.boot) words.push_back(override_in_words(*facts.boot));
  if (facts.vmedia) add_media(*facts.vmedia, words);
  words.insert(words.end(), facts.notes.begin(), facts.notes.end());
  // A long text could push the plan off the screen.
  for (std::string& one : words) one = text::printable(one, kLongestFact);
  return words;
}

}  // namespace rh::cli
