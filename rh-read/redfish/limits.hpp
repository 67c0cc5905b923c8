// The bounds of a Redfish read. docs/limits.md states them.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>

namespace rh::redfish::limits {

inline constexpr std::size_t kConnections = 4;           // to one BMC, across all callers
inline constexpr std::size_t kRestingConnections = 512;  // to all BMCs, before a finished read closes its own
inline constexpr std::chrono::seconds kIdle{60};         // until a connection or a session is closed
inline constexpr std::chrono::seconds kIdleWhenCapped{1};  // the same, where others may need the place
inline constexpr std::chrono::minutes kFitLasts{10};       // until more connections are tried again
inline constexpr std::chrono::seconds kQuietForActor{3};   // in which it can connect, with no read in its way
inline constexpr std::chrono::seconds kOvertakenFor{5};    // by plans and shorter reads, between two requests
inline constexpr std::size_t kResumableBmcs = 1024;        // whose TLS session is kept between reads
inline constexpr std::chrono::seconds kLogout{5};
inline constexpr std::chrono::minutes kRejectedPassword{15};  // until it is tried again
// In place of that, for a BMC that was gone a moment ago. Accounts commonly lock at three failures in a
// minute, or at five in a row.
inline constexpr std::array kPausesWhileStarting{std::chrono::seconds{3}, std::chrono::seconds{60},
                                                 std::chrono::seconds{120}};
inline constexpr std::chrono::minutes kMayBeStarting{5};  // after it was last seen to be gone
inline constexpr int kFailedOffers = 3;                // of a password in a row, until it counts as rejected
inline constexpr std::chrono::seconds kFirstRest{30};  // in place of that, while the BMC is busy or silent
inline constexpr std::chrono::minutes kPathCache{5};   // until a remembered link is looked up again
inline constexpr int kRedirects = 3;
inline constexpr int kBusyRetries = 3;
inline constexpr int kSessionRenewals = 3;  // for one request

inline constexpr std::size_t kValuesPerAnswer = 400'000;
inline constexpr std::size_t kValuesPerRead = 1'000'000;
inline constexpr std::size_t kBytesPerRead = std::size_t{48} * 1024 * 1024;
inline constexpr std::size_t kRequestsPerRead = 6000;
inline constexpr std::size_t kRememberedRequests = 512;  // of each kind of read

inline constexpr std::size_t kMembers = 5000;  // of a collection or an array, logs aside
inline constexpr std::size_t kFaults = 100;    // conditions of a resource, or listed faults, traced to a part
inline constexpr std::size_t kSentences = 20;  // of one error, and arguments of one message
inline constexpr std::size_t kPages = 200;
inline constexpr std::size_t kLogPages = 1000;

}  // namespace rh::redfish::limits
