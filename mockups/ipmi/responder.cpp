#include "mockups/ipmi/responder.hpp"

namespace rh::mock::ipmi {
namespace {

Record::Entry entry_for(const std::string& name, const std::string& data, const std::string& user) {
  return {
      .protocol = "ipmi", .request = {.method = "IPMI", .path = name, .body = text::hex(data)}, .user = user};
}

std::string with_zero_tag(ZeroTag when, std::string rakp) {
  const bool refusal = peek(rakp, 1) != 0;
  if (when == ZeroTag::anonymous_refusals && refusal) return octets(0, peek(rakp, 1), 0, 0) + little(0, 4);
  if (when == ZeroTag::always || (when == ZeroTag::refusals && refusal)) rakp[0] = 0;
  return rakp;
}

std::string with_bad_checksum(BadChecksum which, std::string response) {
  if (which == BadChecksum::header || which == BadChecksum::both) response[2] ^= 0x55;
  if (which == BadChecksum::data || which == BadChecksum::both) response.back() ^= 0x55;
  return response;
}

// It says "done", with every bit of the true data turned over.
std::string decoy_packet(Decoy decoy, Session& session, Message message, const std::string& truth) {
  std::string lie(1, '\0');
  for (std::size_t i = 1; i < truth.size(); ++i) lie += octets(~peek(truth, i));
  if (decoy == Decoy::other_tag) message.tag_and_lun ^= 0x80;
  if (decoy == Decoy::other_command) message.command ^= 0x80;
  const unsigned id = session.client_id + (decoy == Decoy::other_session ? 1 : 0);
  const unsigned sequence = decoy == Decoy::old_sequence ? session.sent : ++session.sent;
  if (decoy == Decoy::unauthenticated) return plain_packet(0, message.response(lie), id, sequence);
  std::string packet = secure_packet(session.keys, id, sequence, message.response(lie));
  if (decoy == Decoy::bad_mac) packet.back() ^= 1;
  return packet;
}

}  // namespace

// The first rule that matches, and whose turn it is.
Rule Responder::rule_for(const std::string& command, const std::string& data, const Settings& settings) {
  if (options_ != settings.ipmi) matches_.assign(settings.ipmi->rules.size(), 0);
  options_ = settings.ipmi;
  for (std::size_t i = 0; i < matches_.size(); ++i) {
    const Rule& rule = options_->rules[i];
    if (rule.command != command || !data.starts_with(rule.data)) continue;
    const std::size_t earlier = matches_[i]++;
    if (earlier >= rule.after && earlier - rule.after < rule.times) return rule;
  }
  return {};
}

std::size_t Responder::record(const Arrival& arrival, Record::Entry entry) {
  entry.request.headers["trip"] = std::to_string(arrival.trip);
  return controller_.bmc.record().add(std::move(entry));
}

Responder::Answers Responder::answer_handshake(const Arrival& arrival, const Settings& settings) {
  const unsigned type = peek(arrival.datagram, 5);
  const std::string payload = part(arrival.datagram, 16, peek(arrival.datagram, 14, 2));
  const std::string name = type == 0x10 ? "Open Session" : (type == 0x12 ? "RAKP 1" : "RAKP 3");
  const std::size_t number = record(arrival, entry_for(name, payload, type == 0x12 ? part(payload, 28) : ""));
  const Rule rule = rule_for(name, payload, settings);
  if (rule.drop == Drop::before) return {};
  const std::string reply = rule.reply.empty() ? controller_.sessions.handshake(type, payload, settings)
                                               : part(payload, 0, 1) + rule.reply;
  controller_.bmc.record().finish(number, static_cast<int>(peek(reply, 1)), false);
  if (reply.empty() || rule.drop == Drop::after) return {};
  const ZeroTag zero_tag = type == 0x10 ? ZeroTag::never : settings.ipmi->zero_tag;
  return {{plain_packet(type + 1, with_zero_tag(zero_tag, reply))}, rule.delay};
}

// Other clients start by asking what the channel can do. A query for the cipher suites gets no answer.
Responder::Answers Responder::answer_sessionless(const Arrival& arrival, const Settings& settings) {
  const bool old_frame = peek(arrival.datagram, 4) == 0;
  const std::optional<Message> message = Message::parse(
      old_frame ? part(arrival.datagram, 14, peek(arrival.datagram, 13)) : part(arrival.datagram, 16));
  if (!message) return {};
  const Command& command = command_for(*message);
  record(arrival, entry_for(command.name, message->data, ""));
  if (message->netfn != 0x06 || message->command != 0x38) return {};
  Session nobody;
  const std::string reply = message->response(command.run({controller_, *settings.ipmi, nobody, *message}));
  if (!old_frame) return {{plain_packet(0, reply)}};
  return {{octets(6, 0, 0xFF, 7) + std::string(9, '\0') + octets(reply.size()) + reply}};
}

Responder::Answers Responder::answer_in_session(const Arrival& arrival, const Settings& settings) {
  Session* live = controller_.sessions.find(peek(arrival.datagram, 6, 4));
  if (live == nullptr || !live->active) return {};
  const std::optional<Message> message =
      Message::parse(open_packet(live->keys, arrival.datagram).value_or(""));
  if (!message || !live->received.insert(peek(arrival.datagram, 10, 4)).second) return {};

  // A request that is sent again under a new sequence number runs again, as on many BMCs.
  const Command& command = command_for(*message);
  Record::Entry entry = entry_for(command.name, message->data, live->user);
  entry.write = command.write;
  entry.request.connection = live->id;
  entry.request.headers = {{"level", std::string(name_of(live->level))},
                           {"suite", live->keys.sha256 ? "17" : "3"},
                           {"lun", std::to_string(message->lun)},
                           {"tag", std::to_string(message->tag_and_lun / 4)}};
  const std::size_t number = record(arrival, std::move(entry));
  const Rule rule = rule_for(command.name, message->data, settings);
  if (rule.drop == Drop::before || (arrival.overloaded && !settings.ipmi->says_busy)) return {};

  Session session{.id = live->id, .client_id = live->client_id, .keys = live->keys, .sent = live->sent};
  live->sent += rule.decoy == Decoy::none ? 1 : 2;
  std::string reply = arrival.overloaded ? octets(0xC0) : rule.reply;
  if (reply.empty() && live->level < command.level) reply = octets(0xD4);
  const bool runs = reply.empty();
  if (runs) reply = command.run({controller_, *settings.ipmi, *live, *message});  // which may end `live`
  controller_.bmc.record().finish(number, static_cast<int>(peek(reply, 0)),
                                  command.write && runs && peek(reply, 0) == 0);
  if (reply.empty() || rule.drop == Drop::after) return {};

  Answers answers{.delay = rule.delay};
  if (rule.decoy != Decoy::none)
    answers.datagrams.push_back(decoy_packet(rule.decoy, session, *message, reply));
  answers.datagrams.push_back(
      secure_packet(session.keys, session.client_id, ++session.sent,
                    with_bad_checksum(settings.ipmi->bad_checksum, message->response(reply))));
  return answers;
}

Responder::Answers Responder::answer(const Arrival& arrival, const Settings& settings) {
  if (settings.ipmi->silent || controller_.bmc.restarting() ||
      !arrival.datagram.starts_with(octets(6, 0, 0xFF, 7))) {
    record(arrival, entry_for("Ignored", "", ""));
    return {};
  }
  drop_stale_override(controller_);
  const unsigned type = peek(arrival.datagram, 4) == 6 ? peek(arrival.datagram, 5) : 0;
  Answers answers;
  if (type == 0x10 || type == 0x12 || type == 0x14) answers = answer_handshake(arrival, settings);
  if (type == 0xC0) answers = answer_in_session(arrival, settings);
  if (type == 0) answers = answer_sessionless(arrival, settings);
  controller_.bmc.count_ipmi_sessions(controller_.sessions.active());
  return answers;
}

}  // namespace rh::mock::ipmi
