// What nnet3-fit tells its user, in the context's sink or else on standard error: plain lines, and on a terminal a
// progress bar below them.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <string_view>

#include "base/message.h"
#include "base/pinned.h"
#include "fit/setup/progress.h"

namespace doppio::fit {

// "42 s", "3 min 10 s" or "2 h 05 min".
std::string FormatDuration(double seconds);

// "538,000"
std::string FormatCount(int64_t count);

// "1 thread" or "1,024 threads".
std::string FormatCount(int64_t count, std::string_view noun);

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Console : Pinned {
 public:
  explicit Console(Watcher watcher);
  ~Console();

  // Appends all lines to this file too, the earlier ones included.
  void CopyTo(const std::string& path);

  template <typename... Args>
  void Say(Message<Args...> message, const Args&... args) {
    WriteLine(RenderMessage(message.text, fmt::make_format_args(args...)));
  }

  // May be called at any rate. Without a terminal it gives a line only after a minute's silence.
  void ShowProgress(const Progress& progress);

  // The same for what gets a line of its own.
  void SayProgress(const Progress& progress);

 private:
  void WriteLine(const std::string& line);
  void ClearBar();

  Watcher watcher_;
  bool terminal_;
  bool bar_shown_ = false;
  Stopwatch since_output_;
  std::FILE* log_ = nullptr;
  std::string unlogged_;
};

}  // namespace doppio::fit
