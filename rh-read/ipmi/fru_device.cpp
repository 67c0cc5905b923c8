#include "rh-read/ipmi/fru_device.hpp"

#include <bit>
#include <map>

namespace rh::reader::ipmi {
namespace {

using rmcp::low_byte;
using rmcp::number_at;

constexpr int kMostTimesFruBusy = 5;
constexpr Byte kFruBusy = 0x81;

// A part that does not answer must leave time for the others.
Command command_for(Command command, const FruLocator& locator) {
  if (locator.device != 0) command.most_sends = kOptionalSends;
  return command;
}

// Reads the start of a FRU device, side by side once one piece has shown how much the BMC takes.
class FruImage {
 public:
  FruImage(Client& client, const FruLocator& locator, bool in_words)
      : client_(client), locator_(locator), in_words_(in_words) {}

  Bytes read(std::size_t size) {
    Bytes image;
    for (std::size_t end = std::min(size, piece_); image.size() < end && !failure_;) {
      for (std::size_t at = image.size(); at < end; at += piece_) ask(at, std::min(piece_, end - at));
      client_.run();
      failure_ = failure_ ? failure_ : client_.cut_short();
      for (auto piece = pieces_.extract(image.size()); piece; piece = pieces_.extract(image.size()))
        image.insert(image.end(), piece.mapped().begin(), piece.mapped().end());
      end = std::min(size, locator_.is_spd ? spd_bytes_needed(image) : fru_bytes_needed(image));
    }
    return image;
  }

  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }
  [[nodiscard]] bool said_absent() const { return said_absent_; }

 private:
  void ask(std::size_t offset, std::size_t count) {
    Command command = command_for(kReadFru, locator_);
    if (count > std::max(longest_received_, 2 * kSmallestPiece)) command.most_sends = kProbeSends;
    const std::size_t place = in_words_ ? offset / 2 : offset;
    client_.ask(
        command, {locator_.device, low_byte(place), low_byte(place >> 8), low_byte(count)},
        [this, offset, count](const Answer& answer) { take(answer, offset, count); }, locator_.lun);
  }

  void take(const Answer& answer, std::size_t offset, std::size_t count) {
    const std::size_t claimed = number_at(answer.data, 0) * (in_words_ ? 2 : 1);
    const Bytes bytes = rmcp::slice(answer.data, 1, std::min(claimed, count));
    std::size_t got = bytes.size();
    if (in_words_ && got < count) got -= got % 2;
    if (got > 0) {
      pieces_[offset] = rmcp::slice(bytes, 0, got);
      longest_received_ = std::max(longest_received_, got);
      if (got < count) ask(offset + got, count - got);
    } else if (answer.code == kFruBusy && ++times_busy_ <= kMostTimesFruBusy) {
      (void)client_.deadline().sleep(Duration(30) * times_busy_);
      ask(offset, count);
    } else if (answer.may_mean_too_long() && count > std::max(kSmallestPiece, longest_received_)) {
      piece_ = std::min(piece_, std::bit_floor(count - 1));
      ask(offset, piece_);  // read() asks for the rest in its next round
    } else {
      failure_ = answer.error();
      said_absent_ = answer.code == rmcp::kNotPresent;
    }
  }

  Client& client_;
  const FruLocator& locator_;
  bool in_words_;
  bool said_absent_ = false;
  std::size_t piece_ = 32;
  std::size_t longest_received_ = 0;
  int times_busy_ = 0;
  std::map<std::size_t, Bytes> pieces_;  // by offset
  std::optional<Error> failure_;
};

}  // namespace

FruReading read_fru_device(Client& client, const FruLocator& locator) {
  Answer info{kFruInfo.name};
  client.ask(
      command_for(kFruInfo, locator), {locator.device}, [&info](const Answer& answer) { info = answer; },
      locator.lun);
  client.run();
  if (!info.has(3)) return {.failure = client.why_not(info), .absent = info.says_no_such_thing()};
  const std::size_t size = number_at(info.data, 0, 2);
  FruImage image(client, locator, (info.data[2] & 1) != 0);
  const Bytes bytes = image.read(size);
  return {.fru = locator.is_spd ? decode_spd(bytes) : decode_fru(bytes),
          .failure = image.failure(),
          .bytes_read = bytes.size(),
          .absent = size == 0 || (bytes.empty() && image.said_absent())};
}

Fru read_fru(Client& client) {
  FruReading reading = read_fru_device(client, {});
  if (reading.failure) {
    const std::string where =
        reading.bytes_read == 0 ? "" : fmt::format(", after {} bytes", reading.bytes_read);
    reading.fru.notes = {fmt::format("FRU{}: {}", where, reading.failure->message())};
  }
  return std::move(reading.fru);
}

}  // namespace rh::reader::ipmi
