// Output, which file.h declares.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <optional>

#include "base/log.h"
#include "base/pinned.h"
#include "base/text.h"
#include "io/file.h"
#include "io/specifier.h"
#include "io/staged-file.h"
#include "io/subprocess.h"

namespace doppio {
namespace {

constexpr size_t kBufferSize = size_t{1} << 16;

// While it lives, a write to a closed pipe returns EPIPE and does not end the process.
class SigpipeBlocker : Pinned {
 public:
  SigpipeBlocker() {
    sigemptyset(&sigpipe_);
    sigaddset(&sigpipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe_, &before_);
  }
  ~SigpipeBlocker() {
    const timespec no_wait{};
    sigtimedwait(&sigpipe_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t sigpipe_{};
  sigset_t before_{};
};

// Returns 0 or an errno value.
int WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (pollfd ready{descriptor, POLLOUT};
        count < 0 && errno == EAGAIN) {  // Any process that shares a pipe can make it so.
      poll(&ready, 1, -1);
    } else if (count < 0 && errno != EINTR) {
      return errno;
    }
    if (count > 0) bytes.remove_prefix(count);
  }
  return 0;
}

void CheckOutputPath(const std::string& path, const std::string& shown) {
  if (path.ends_with('|')) Fail("cannot write to '{}': a command that takes output has its '|' in front", shown);
  if (path.find('|') != std::string::npos) Fail("cannot write to '{}': a command must begin with '|'", shown);
  if (Trim(path) != path) Fail("cannot write to '{}': the name begins or ends with a space", shown);
  if (io::IsTableSpecifier(path)) Fail("'{}' names a table, but a plain file name is expected here", shown);
  if (io::SplitOffset(path))
    Fail("cannot write to '{}': a name that ends in ':' and digits means a byte offset", shown);
}

}  // namespace

class Output::State {
 public:
  explicit State(const std::string& wxfilename) : name_(Printable(wxfilename, 2000)) {
    if (wxfilename.empty() || wxfilename == "-" || wxfilename == "/dev/stdout") {
      name_ = "standard output";
      descriptor_ = STDOUT_FILENO;
    } else if (const std::string_view command = Trim(wxfilename); command.starts_with('|')) {
      unstarted_command_ = Trim(command.substr(1));
    } else {
      CheckOutputPath(wxfilename, name_);
      OpenPath(wxfilename);
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    if (command_) buffer_ += "INCOMPLETE";  // What the command has stored must not pass for a whole archive.
    if (!file_ && descriptor_ >= 0 && !buffer_.empty()) {  // A stream cannot be taken back, so it gets all there is.
      const SigpipeBlocker blocker;
      WriteAll(descriptor_, buffer_);
    }
    if (owns_descriptor_ && descriptor_ >= 0) close(descriptor_);
  }

  void Write(std::string_view bytes) {
    StartCommand();
    offset_ += bytes.size();
    if (buffer_.size() + bytes.size() > kBufferSize) Flush();
    if (bytes.size() >= kBufferSize) return Send(bytes);
    buffer_ += bytes;
  }

  void Flush() {
    Send(buffer_);
    buffer_.clear();
  }

  void Commit() {
    StartCommand();
    Flush();
    const int descriptor = std::exchange(descriptor_, -1);
    if (command_) command_->Finish();
    if (descriptor < 0) return;
    if (file_) WithContext("cannot write " + name_, [&] { file_->Publish(); });
    if (owns_descriptor_ && close(descriptor) != 0) Fail(SystemKind(), "cannot write {}: {}", name_, SystemReason());
  }

  uint64_t offset() const { return offset_; }
  bool is_regular_file() const { return file_.has_value(); }

  io::StagedFile* Seal() {
    if (!file_) return nullptr;
    Flush();
    WithContext("cannot write " + name_, [&] { file_->Seal(); });
    return &*file_;
  }

 private:
  // Only once there is output, since a command such as "gzip >final.gz" empties the old file when it starts.
  void StartCommand() {
    if (!unstarted_command_) return;
    descriptor_ = command_.emplace(*unstarted_command_, io::Subprocess::Direction::kToCommand).descriptor();
    unstarted_command_.reset();
  }

  void OpenPath(const std::string& path) {
    if (const std::optional<std::string> regular = io::FindRegularFile(path)) {
      descriptor_ = WithContext("cannot write " + name_, [&] { return file_.emplace(*regular).descriptor(); });
      return;
    }
    descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) Fail(SystemKind(), "cannot write {}: {}", name_, SystemReason());
    owns_descriptor_ = true;
  }

  // On standard output SIGPIPE keeps its effect: that is how a stage tells the shell that its reader finished early.
  void Send(std::string_view bytes) {
    if (bytes.empty() || reader_finished_) return;
    std::optional<SigpipeBlocker> blocker;
    if (command_) blocker.emplace();
    const int result = WriteAll(descriptor_, bytes);
    if (result == 0) return;
    buffer_.clear();
    if (command_ && result == EPIPE) {
      descriptor_ = -1;
      command_->Finish();
      reader_finished_ = true;
      return Warn("The command '{}' finished without reading all of the output", name_);
    }
    errno = result;
    Fail(SystemKind(), "cannot write {}: {}", name_, SystemReason());
  }

  std::string name_;
  std::optional<io::StagedFile> file_;
  std::optional<std::string> unstarted_command_;
  std::optional<io::Subprocess> command_;
  int descriptor_ = -1;
  bool owns_descriptor_ = false;
  bool reader_finished_ = false;
  std::string buffer_;
  uint64_t offset_ = 0;
};

Output::Output(const std::string& wxfilename) : state_(std::make_unique<Output::State>(wxfilename)) {}
Output::~Output() = default;

void Output::Write(std::string_view bytes) { state_->Write(bytes); }
void Output::Flush() { state_->Flush(); }
void Output::Commit() { state_->Commit(); }
io::StagedFile* Output::Seal() { return state_->Seal(); }
uint64_t Output::offset() const { return state_->offset(); }
bool Output::is_regular_file() const { return state_->is_regular_file(); }

}  // namespace doppio
