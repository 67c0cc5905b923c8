#include "rh-read/redfish/transport/fetcher.hpp"

#include "rh-read/capacity.hpp"
#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/transport/links.hpp"

namespace rh::redfish {
namespace {

constexpr std::size_t kSentFirst = 2;
constexpr Duration kLongestLinger{500};

std::size_t count_values(const json::Value& value) {
  std::size_t count = 1;
  for (const json::Value& item : value.items()) count += count_values(item);
  for (const json::Member& member : value.members()) count += count_values(member.second);
  return count;
}

// What a piece of JSON takes once it is parsed, told before it is.
std::size_t memory_for(std::string_view piece) {
  const auto values =
      std::ranges::count_if(piece, [](char one) { return one == ',' || one == '[' || one == '{'; });
  return piece.size() + static_cast<std::size_t>(values) * sizeof(json::Member);
}

Reply too_much(std::size_t limit, std::string_view what) {
  return {.error = error(ErrorKind::limit, "the BMC has more than one read takes in (the limit is {} {})",
                         limit, what)};
}

}  // namespace

Fetcher::~Fetcher() {
  std::unique_lock lock(mutex_);
  *read_.abandoned = true;
  lock.unlock();
  wanted_.notify_all();
  threads_.clear();
  client_.rest();
  if (read_.call.claim != nullptr) read_.call.claim->give_back(claimed_);
}

const Reply* Fetcher::ask(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return enqueue(path);
}

bool Fetcher::has_asked(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return replies_.contains(key_of(path));
}

const Reply* Fetcher::enqueue(const std::string& path) {
  std::string key = key_of(path);
  if (const auto known = replies_.find(key); known != replies_.end())
    return known->second ? &*known->second : nullptr;
  if (!over_limit_ && ++asked_ > limits::kRequestsPerRead)
    over_limit_ = too_much(limits::kRequestsPerRead, "requests");
  if (over_limit_) return &*over_limit_;
  queue_.emplace_back(path, &*replies_.emplace(std::move(key), std::nullopt).first);
  if (threads_.size() < std::min(limits::kConnections, busy_ + queue_.size())) {
    try {
      threads_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      if (threads_.empty())
        fail(error(ErrorKind::limit, "the reader has run out of threads").advise("lower --parallel"));
    }
  }
  wanted_.notify_one();
  return nullptr;
}

void Fetcher::expect(const std::vector<std::string>& paths) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < std::min(kSentFirst, paths.size()); ++i) enqueue(paths[i]);
  expected_ = paths;
}

void Fetcher::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    wanted_.wait(lock, [&] { return *read_.abandoned || !queue_.empty(); });
    if (*read_.abandoned) return;
    const auto [path, slot] = std::move(queue_.front());
    queue_.pop_front();
    ++busy_;
    const bool full = bytes_ > limits::kBytesPerRead || values_ > limits::kValuesPerRead;
    lock.unlock();
    Reply reply = full ? Reply{} : fetch(path);
    const std::size_t values = count_values(reply.body);
    lock.lock();
    --busy_;
    store(*slot, std::move(reply), values);
    if (queue_.empty() || fatal_) arrived_.notify_one();
  }
}

Reply Fetcher::fetch(const std::string& path) {
  reader::Claim* const claim = read_.call.claim;
  if (claim == nullptr) return client_.get(path, read_);
  for (;;) {
    const Status room = attempt([&] { claim->wait_for_room(read_.call, *read_.abandoned); });
    if (!room) return {.error = room.error()};
    std::size_t taken = 0;
    bool dropped = false;
    Client::Read metered = read_;
    metered.has_room = [&](std::string_view piece) {
      const std::size_t bytes = memory_for(piece);
      dropped = !claim->take(bytes, taken);
      if (!dropped) taken += bytes;
      return !dropped;
    };
    Reply reply = client_.get(path, metered);
    if (!dropped) {
      claimed_ += reply.claimed = taken;
      return reply;
    }
    claim->give_back(taken);
  }
}

void Fetcher::forget(const Reply* reply, std::size_t still_held) {
  const std::scoped_lock lock(mutex_);
  const auto slot =
      std::ranges::find_if(replies_, [&](const Slot& one) { return one.second && &*one.second == reply; });
  if (slot == replies_.end()) return;
  const std::size_t freed = reply->claimed - std::min(reply->claimed, still_held);
  replies_.erase(slot);
  claimed_ -= freed;
  if (read_.call.claim != nullptr) read_.call.claim->give_back(freed);
}

void Fetcher::store(Slot& slot, Reply reply, std::size_t values) {
  bytes_ += reply.bytes;
  values_ += values;
  if (bytes_ > limits::kBytesPerRead) reply = too_much(limits::kBytesPerRead, "bytes");
  if (values_ > limits::kValuesPerRead) reply = too_much(limits::kValuesPerRead, "JSON values");
  if (reply.error) {
    const ErrorKind kind = reply.error->kind;
    if (!fatal_ &&
        (kind == ErrorKind::auth || kind == ErrorKind::certificate || kind == ErrorKind::cancelled))
      fatal_ = reply.error;
    expected_.clear();
  }
  slot.second = std::move(reply);
  if (++arrivals_ < kSentFirst || *read_.abandoned) return;
  for (const std::string& path : std::exchange(expected_, {})) enqueue(path);
}

std::size_t Fetcher::arrivals() {
  const std::scoped_lock lock(mutex_);
  return arrivals_;
}

// Every request ends by the deadline, so this does.
void Fetcher::wait(std::size_t seen) {
  std::unique_lock lock(mutex_);
  const Duration since = uptime();
  arrived_.wait(lock, [&] { return fatal_ || (arrivals_ > seen && queue_.empty()); });
  // Each run of a read costs as much as several requests, so answers that come close together share one. In a
  // large fleet the processor is what the reads wait for, so they linger longer.
  const bool is_crowded = read_.call.claim != nullptr && read_.call.claim->is_one_of_many();
  const Duration linger = std::min((uptime() - since) * (is_crowded ? 12 : 1) / 8, kLongestLinger);
  arrived_.wait_for(lock, linger, [&] { return fatal_ || busy_ == 0; });
  if (fatal_) fail(*fatal_);
}

void Fetcher::check() {
  const std::scoped_lock lock(mutex_);
  if (fatal_) fail(*fatal_);
}

}  // namespace rh::redfish
