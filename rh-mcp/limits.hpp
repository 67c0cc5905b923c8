// Every bound of rh-mcp. docs/limits.md states them.
#pragma once

#include <chrono>
#include <cstddef>

namespace rh::mcp::limits {

inline constexpr std::size_t kMebibyte = 1024 * 1024;

// One message.
inline constexpr std::size_t kLineBytes = kMebibyte;
inline constexpr std::size_t kDepth = 64;
inline constexpr std::size_t kValues = 20'000;
inline constexpr std::size_t kBatchLength = 64;
inline constexpr std::size_t kIdBytes = 256;  // also a progress token, a cursor or a request state
inline constexpr std::size_t kArgumentBytes = 48 * 1024;  // fits the gate's frame
inline constexpr std::size_t kEchoedCharacters = 80;      // of a wrong word, in its error

// Calls. Reads and writes together stay below the 64 that a daemon allows one user.
inline constexpr std::size_t kRunningReads = 40;
inline constexpr std::size_t kRunningWrites = 16;
inline constexpr std::size_t kRunningPerSubject = 4;
inline constexpr std::size_t kQueued = 256;
inline constexpr std::size_t kQueuedPerSubject = 64;
inline constexpr std::chrono::seconds kClientTimeout{60};
inline constexpr std::chrono::seconds kShortestClientTimeout{2};
inline constexpr std::chrono::hours kLongestClientTimeout{1};
inline constexpr std::chrono::milliseconds kProgressPause{200};

// Asking the user.
inline constexpr std::chrono::minutes kQuestionWait{2};  // as long as a token can last
inline constexpr std::size_t kOpenQuestions = 256;
inline constexpr std::chrono::seconds kAbandonWait{5};

// Following a write.
inline constexpr std::size_t kSentPlans = 256;
inline constexpr std::chrono::seconds kLookWait{10};  // for one look at a machine, before or after a write

// Output, and the end.
inline constexpr std::size_t kUnsentBytes = 16 * kMebibyte;
inline constexpr std::chrono::minutes kFullOutputWait{1};
inline constexpr std::chrono::seconds kLastCallsWait{3};
inline constexpr std::chrono::seconds kLastOutputWait{5};

// Pages. Sizes count bytes of UTF-8, so they hold for characters too.
inline constexpr std::size_t kPageBytes = 8'000;
inline constexpr std::size_t kLargestPageBytes = 100'000;
inline constexpr std::size_t kReadingBytes = 48 * kMebibyte;
inline constexpr std::size_t kKeptBytes = 96 * kMebibyte;
inline constexpr std::size_t kKeptReadings = 128;
inline constexpr std::chrono::minutes kCursorLife{10};

}  // namespace rh::mcp::limits
