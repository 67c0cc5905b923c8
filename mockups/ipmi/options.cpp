#include "mockups/ipmi/options.hpp"

namespace rh::mock::ipmi {
namespace {

Rule parse_rule(const json::Value& object) {
  Rule rule;
  Fields fields(object, "an IPMI rule");
  fields.take("command", rule.command);
  rule.data = take_hex(fields, "data");
  fields.take("after", rule.after);
  fields.take("times", rule.times);
  rule.reply = take_hex(fields, "reply");
  fields.take("drop", rule.drop);
  fields.take("delay_ms", rule.delay);
  fields.take("decoy", rule.decoy);
  fields.finish();
  return rule;
}

}  // namespace

std::shared_ptr<const Options> Options::changed(const json::Value& changes) const {
  if (!changes.is_object()) fail(ErrorKind::usage, "the setting 'ipmi' must be an object");
  auto next = std::make_shared<Options>();
  next->source = source;
  for (const json::Member& change : changes.members()) next->source.set(change.first, change.second);

  Fields fields(next->source, "the setting 'ipmi'");
  fields.take("silent", next->silent);
  fields.take("suites", next->suites);
  fields.take("suite_refusal", next->suite_refusal);
  fields.take("kg", next->kg);
  if (std::string bytes = take_hex(fields, "kg_hex"); !bytes.empty()) next->kg = std::move(bytes);
  fields.take("zero_tag", next->zero_tag);
  fields.take("bad_checksum", next->bad_checksum);
  fields.take("password_bytes", next->password_bytes);
  fields.take("control_level", next->control_level);
  fields.take("level_refusal", next->level_refusal);
  fields.take("hashes_open_level", next->hashes_open_level);
  fields.take("session_slots", next->session_slots);

  fields.take("lose_percent", next->lose_percent);
  fields.take("duplicate_percent", next->duplicate_percent);
  fields.take("late_percent", next->late_percent);
  fields.take("late_ms", next->late);
  fields.take("seed", next->seed);
  fields.take("in_flight", next->in_flight);
  fields.take("says_busy", next->says_busy);

  fields.take("longest_read", next->longest_read);
  fields.take("too_long_code", next->too_long_code);
  fields.take("cancel_every", next->cancel_every);
  fields.take("sel_needs_reservation", next->sel_needs_reservation);
  fields.take("fru_in_words", next->fru_in_words);
  fields.take("dcmi", next->dcmi);
  fields.take("boot_timeout_ms", next->boot_timeout);
  json::Value listed;
  fields.take("rules", listed);
  for (const json::Value& rule : listed.items()) next->rules.push_back(parse_rule(rule));
  next->contents = Contents::take(fields);
  fields.finish();
  return next;
}

std::shared_ptr<const Options> Options::defaults() {
  static const std::shared_ptr<const Options> made = Options().changed(json::Object{});
  return made;
}

}  // namespace rh::mock::ipmi
