#include "mockups/delivery.hpp"

#include <Poco/Net/HTTPResponse.h>

#include <algorithm>

namespace rh::mock {
namespace {

constexpr std::size_t kBlockBytes = 16 * 1024;

// A body is a few texts, each repeated, so that a gigabyte is never in memory.
struct Piece {
  std::string_view text;
  std::size_t times = 1;
};

std::vector<Piece> pieces_of(const Response& response, const Effects& effects) {
  switch (effects.flood) {
    case Flood::text:
      return {{R"({"Name":")"}, {"x", effects.size}, {R"("})"}};
    case Flood::members:
      return {{R"({"Members":[)"}, {"{},", effects.size / 3}, {"{}]}"}};
    case Flood::nesting:
      return {{R"({"a":)", effects.size}, {"0"}, {"}", effects.size}};
    default:
      return response.body ? std::vector<Piece>{{*response.body}} : std::vector<Piece>{};
  }
}

// Gathers small writes, so that an ordinary answer is one TLS record.
class Writer {
 public:
  Writer(Connection& connection, std::string head, const Effects& effects)
      : connection_(connection), effects_(effects), pending_(std::move(head)) {}

  bool write(std::string_view bytes) {
    if (bytes.empty()) return true;
    if (effects_.drip == Duration::zero()) {
      frame(bytes);
      return pending_.size() < kBlockBytes || flush();
    }
    return std::all_of(bytes.begin(), bytes.end(), [&](const char& byte) {
      frame({&byte, 1});
      return flush() && connection_.pause(effects_.drip);
    });
  }

  // Stops early at `budget` bytes, which it counts down.
  bool write(const Piece& piece, std::size_t& budget) {
    const std::size_t per_block = std::clamp<std::size_t>(
        kBlockBytes / std::max<std::size_t>(piece.text.size(), 1), 1, std::max<std::size_t>(piece.times, 1));
    std::string block;
    for (std::size_t i = 0; i < per_block; ++i) block += piece.text;
    std::size_t left = std::min(budget, piece.text.size() * piece.times);
    budget -= left;
    while (left > 0) {
      const std::string_view part = std::string_view(block).substr(0, left);
      if (!write(part)) return false;
      left -= part.size();
    }
    return true;
  }

  bool finish() {
    if (effects_.framing == Framing::chunked) pending_ += "0\r\n\r\n";
    return flush();
  }

  bool flush() { return connection_.send(std::exchange(pending_, {})); }

 private:
  void frame(std::string_view bytes) {
    if (effects_.framing == Framing::chunked) {
      pending_ += fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
    } else {
      pending_ += bytes;
    }
  }

  Connection& connection_;
  const Effects& effects_;
  std::string pending_;
};

// Without the empty line that ends it.
std::string head_of(Response response, const Effects& effects, std::size_t length, bool closes) {
  Headers& headers = response.headers;
  if (length > 0) headers["Content-Type"] = "application/json; charset=utf-8";
  if (response.status != 204 && effects.framing == Framing::length)
    headers["Content-Length"] = std::to_string(length);
  if (response.status != 204 && effects.framing == Framing::chunked) headers["Transfer-Encoding"] = "chunked";
  if (closes) headers["Connection"] = "close";
  for (const json::Member& given : effects.headers.members()) {
    std::erase_if(headers, [&](const auto& header) { return text::iequals(header.first, given.first); });
    if (!given.second.is_null()) headers[given.first] = given.second.text_or(given.second.dump());
  }
  using Poco::Net::HTTPResponse;
  std::string head =
      fmt::format("HTTP/1.1 {} {}\r\n", response.status,
                  HTTPResponse::getReasonForStatus(static_cast<HTTPResponse::HTTPStatus>(response.status)));
  for (const auto& header : headers)
    head.append(header.first).append(": ").append(header.second).append("\r\n");
  return head;
}

// Sends bytes that are no proper answer, and gives up the connection.
bool send_unframed(Connection& connection, std::string head, const Piece& piece, const Effects& effects) {
  const Effects plain{.drip = effects.drip};
  Writer writer(connection, std::move(head), plain);
  std::size_t budget = std::string::npos;
  if (writer.write(piece, budget) && writer.flush()) connection.say_goodbye();
  return false;
}

}  // namespace

bool deliver(Connection& connection, const Request& request, Response response, const Effects& effects) {
  if (!effects.raw.empty()) return send_unframed(connection, "", {effects.raw}, effects);
  if (effects.flood == Flood::headers) {
    return send_unframed(connection, "HTTP/1.1 200 OK\r\n", {"X-More: padding\r\n", effects.size / 17},
                         effects);
  }
  if (!effects.replace.empty() && response.body) {
    response.body = std::make_shared<const std::string>(
        text::replace_all(*response.body, effects.replace[0], effects.replace[1]));
  }
  const std::vector<Piece> pieces = pieces_of(response, effects);
  std::size_t length = 0;
  for (const Piece& piece : pieces) length += piece.text.size() * piece.times;
  const bool closes = effects.framing == Framing::close || request.header("connection") == "close" ||
                      request.headers.contains("transfer-encoding");

  Writer writer(connection, head_of(response, effects, length, closes) + "\r\n", effects);
  const bool has_body = request.method != "HEAD" && response.status != 204;
  std::size_t budget = effects.drop == Drop::mid_body ? length / 2 : length;
  for (const Piece& piece : pieces) {
    if (has_body && !writer.write(piece, budget)) return false;
  }
  const bool cut = effects.drop == Drop::mid_body;
  if (!(has_body && !cut ? writer.finish() : writer.flush()) || cut) return false;
  if (closes) connection.say_goodbye();
  return !closes && effects.drop != Drop::idle;
}

}  // namespace rh::mock
