#include "fit/setup/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/context.h"
#include "base/error.h"
#include "cluster/ranks.h"

namespace doppio::fit {
namespace {

bool IsCapableTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

std::string FormatDuration(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string FormatCount(int64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", FormatCount(count / 1000), count % 1000);
}

std::string FormatCount(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

Console::Console(Watcher watcher)
    : watcher_(std::move(watcher)),
      terminal_(!CurrentContext().log && IsCapableTerminal() && cluster::CurrentRanks().leads()) {}

Console::~Console() {
  ClearBar();
  if (log_ != nullptr) std::fclose(log_);
}

void Console::CopyTo(const std::string& path) {
  log_ = std::fopen(path.c_str(), "ae");
  if (log_ == nullptr) Fail(SystemKind(), "cannot write {}: {}", path, SystemReason());
}

void Console::ClearBar() {
  if (bar_shown_) std::fputs("\r\033[K", stderr);
  bar_shown_ = false;
}

void Console::WriteLine(const std::string& line) {
  if (!cluster::CurrentRanks().leads()) return;
  ClearBar();
  if (const LogSink& sink = CurrentContext().log) {
    sink(LogLevel::kInfo, line);
  } else {
    std::fputs((line + '\n').c_str(), stderr);
  }
  since_output_ = {};
  unlogged_ += line + '\n';
  if (log_ == nullptr) return;
  std::fputs(unlogged_.c_str(), log_);
  std::fflush(log_);
  unlogged_.clear();
}

void Console::SayProgress(const Progress& progress) {
  WriteLine(progress.text);
  if (watcher_) watcher_(progress);
}

void Console::ShowProgress(const Progress& progress) {
  constexpr int kCells = 20;
  if (watcher_) watcher_(progress);
  const double share = progress.share;
  const std::string& text = progress.text;
  if (!terminal_) {
    if (since_output_.Seconds() >= 60) Say("{:3.0f}%  {}", 100 * share, text);
    return;
  }
  if (bar_shown_ && since_output_.Seconds() < 0.1) return;
  const int full = std::clamp(static_cast<int>(share * kCells), 0, kCells);
  std::string line = fmt::format("{:3.0f}% [{:#<{}}{:.<{}}] {}", 100 * share, "", full, "", kCells - full, text);
  winsize size{};
  const size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  line.resize(std::min(line.size(), columns - 1));
  std::fputs(("\r" + line + "\033[K\r").c_str(), stderr);  // The cursor returns, so that a warning overwrites the bar.
  bar_shown_ = true;
  since_output_ = {};
}

}  // namespace doppio::fit
