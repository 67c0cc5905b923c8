// One call's session with a BMC, and the commands that the reader knows. None of them changes the machine.
#pragma once

#include "rh-read/driver.hpp"
#include "rh-read/ipmi/pipeline.hpp"
#include "rh-read/ipmi/sdr.hpp"

namespace rh::reader::ipmi {

// Records and the FRU are read in pieces. Some BMCs meet one that is too large with silence.
inline constexpr std::size_t kSmallestPiece = 4;
inline constexpr int kProbeSends = 3;

struct Command {
  const char* name;
  Byte netfn, code;
  int most_sends = rmcp::Pipeline::kMostSends;
};
inline constexpr int kOptionalSends = 8;  // some BMCs meet a command that they lack with silence

inline constexpr Command kChassisStatus{"Get Chassis Status", 0x00, 0x01};
inline constexpr Command kBootOptions{"Get System Boot Options", 0x00, 0x09};
inline constexpr Command kReadingFactors{"Get Sensor Reading Factors", 0x04, 0x23};
inline constexpr Command kSensorThresholds{"Get Sensor Thresholds", 0x04, 0x27};
inline constexpr Command kSensorReading{"Get Sensor Reading", 0x04, 0x2D};
inline constexpr Command kDeviceId{"Get Device ID", 0x06, 0x01};
inline constexpr Command kSessionInfo{"Get Session Info", 0x06, 0x3D};
inline constexpr Command kUserAccess{"Get User Access", 0x06, 0x44};
inline constexpr Command kFruInfo{"Get FRU Inventory Area Info", 0x0A, 0x10};
inline constexpr Command kReadFru{"Read FRU Data", 0x0A, 0x11};
inline constexpr Command kSdrInfo{"Get SDR Repository Info", 0x0A, 0x20};
inline constexpr Command kReserveSdr{"Reserve SDR Repository", 0x0A, 0x22};
inline constexpr Command kGetSdr{"Get SDR", 0x0A, 0x23};
inline constexpr Command kSelInfo{"Get SEL Info", 0x0A, 0x40};
inline constexpr Command kReserveSel{"Reserve SEL", 0x0A, 0x42};
inline constexpr Command kGetSelEntry{"Get SEL Entry", 0x0A, 0x43};
inline constexpr Command kSelTime{"Get SEL Time", 0x0A, 0x48};
inline constexpr Command kSelUtcOffset{"Get SEL Time UTC Offset", 0x0A, 0x5C, kOptionalSends};
inline constexpr Command kPowerReading{"DCMI Get Power Reading", 0x2C, 0x02, kOptionalSends};

// Completion codes that only the reader tells apart.
inline constexpr Byte kOutOfRange = 0xC9, kInvalidField = 0xCC, kWrongSensorType = 0xCD, kNoResponse = 0xCE,
                      kNoDestination = 0xD3, kNotInThisState = 0xD5;

struct Answer {
  const char* command = "";
  std::optional<Byte> code;  // nothing until the BMC answers
  Bytes data;                // empty unless it succeeded

  [[nodiscard]] bool has(std::size_t bytes) const { return code == rmcp::kDone && data.size() >= bytes; }
  // As opposed to an answer that is whole, or says that the BMC has nothing of the kind.
  [[nodiscard]] bool has_failed(std::size_t bytes) const;
  // To a request that holds only the number of a sensor or a device.
  [[nodiscard]] bool says_no_such_thing() const;
  // For an answer that lacks what was wanted.
  [[nodiscard]] Error error() const;
  // How a BMC may turn down a read that is too long for it.
  [[nodiscard]] bool may_mean_too_long() const;
};

class Client : boost::noncopyable {
 public:
  using Handler = std::function<void(const Answer&)>;

  Client(rmcp::Session session, const Call& call);

  // Each only queues a request. What a handler refers to, and `into`, must last until run() returns.
  void ask(const Command& command, Bytes data, Handler handler, Byte lun = 0);
  void ask(const Command& command, Bytes data, Answer& into);
  // Once the BMC has fallen silent or the time is up, nothing more is sent and no handler runs.
  void run();
  // One request and its answer, with all else that is queued.
  Answer fetch(const Command& command, Bytes data = {});
  // Fails with the reason unless the answer has that many bytes.
  const Bytes& require(const Answer& answer, std::size_t bytes) const;
  [[nodiscard]] Error why_not(const Answer& answer) const;

  [[nodiscard]] const std::optional<Error>& cut_short() const { return cut_short_; }
  [[nodiscard]] std::size_t width() const { return pipeline_.width(); }
  [[nodiscard]] rmcp::Privilege privilege() const { return session_.privilege(); }
  [[nodiscard]] const std::optional<Error>& doubt() const { return session_.doubt(); }
  [[nodiscard]] Deadline deadline() const { return call_.deadline(); }

 private:
  rmcp::Session session_;
  rmcp::Pipeline pipeline_;
  const Call& call_;
  std::optional<Error> cut_short_;
};

}  // namespace rh::reader::ipmi
