#include "rh-cli/shell/progress.hpp"

#include <unistd.h>

#include "common/base/time.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {
namespace {

constexpr Duration kFirstDraw{700};
constexpr Duration kRedraw{250};

}  // namespace

Progress::Progress(std::string text) : text_(std::move(text)) {
  if (can_redraw(STDERR_FILENO)) thread_ = std::thread([this] { draw_until_done(); });
}

Progress::~Progress() {
  {
    const std::scoped_lock lock(mutex_);
    done_ = true;
  }
  ended_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Progress::set(std::string text) {
  const std::scoped_lock lock(mutex_);
  text_ = std::move(text);
}

void Progress::draw_until_done() {
  const Duration start = uptime();
  std::unique_lock lock(mutex_);
  for (Duration pause = kFirstDraw; !ended_.wait_for(lock, pause, [this] { return done_; });
       pause = kRedraw) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(uptime() - start).count();
    show_status(fmt::format("[{}:{:02}] {}", seconds / 60, seconds % 60, text_));
  }
  show_status("");
}

}  // namespace rh::cli
