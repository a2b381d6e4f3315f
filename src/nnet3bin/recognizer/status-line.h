#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

#include "base/error.h"
#include "base/pinned.h"

namespace doppio::nnet3bin {

// A line of standard error that is rewritten in place, if that is a terminal.
class StatusLine : Pinned {
 public:
  ~StatusLine() { Show(""); }

  bool on_terminal() const { return on_terminal_; }

  void Show(const std::string& text) {
    if (!on_terminal_ || text == shown_) return;
    std::fputs(("\r\033[K" + text).c_str(), stderr);
    shown_ = text;
  }

  // Nothing shows for work that takes less than a second.
  void ShowProgress(double share) {
    constexpr int kWidth = 30;
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    if (seconds < 1 || share <= 0) return;
    const auto left = static_cast<int64_t>(seconds * (1 - share) / share);
    Show(fmt::format("[{:<{}}] {:3.0f}%, {}:{:02} left", std::string(static_cast<size_t>(share * kWidth), '#'), kWidth,
                     100 * share, left / 60, left % 60));
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string shown_;
};

}  // namespace doppio::nnet3bin
