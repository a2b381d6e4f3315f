// Reading a table in order.

#include <condition_variable>
#include <deque>
#include <mutex>
#include <new>
#include <thread>

#include "base/foreign-content.h"
#include "base/log.h"
#include "base/pinned.h"
#include "base/text.h"
#include "base/threads.h"
#include "base/utf8.h"
#include "io/file.h"
#include "io/script.h"
#include "io/specifier.h"
#include "io/table-core.h"

namespace doppio::io::table_core {
namespace {

class ArchiveSequence final : public Sequence {
 public:
  ArchiveSequence(const Rspecifier& specifier, ValueReader read)
      : bytes_(OpenInput(specifier.rxfilename)), read_(read), permissive_(specifier.permissive) {}

  bool Next(Entry& entry) override {
    if (closed_) return false;
    try {
      if (ReadEntry(entry)) return true;
    } catch (const Error& error) {
      if (!permissive_) throw;
      Warn("Stopping early: {}", error.what());
    }
    Close();
    return false;
  }

  void Close() override {
    closed_ = true;
    try {
      bytes_.Close();
    } catch (const Error& error) {
      if (!permissive_) throw;
      Warn("The archive may be incomplete: {}", error.what());
    }
  }

 private:
  bool ReadEntry(Entry& entry) {
    do {  // Files that were joined with cat can have a byte order mark before any key.
      while (IsSpace(bytes_.Peek())) bytes_.Skip(1);
      bytes_.BeginText();
    } while (IsSpace(bytes_.Peek()));
    if (bytes_.Peek() == ByteReader::kEnd) return false;
    entry.key.clear();
    try {
      entry.key = ReadKey();
      after_text_ = bytes_.Peek() != 0;
      entry.value = read_(bytes_, "");
    } catch (const Error& error) {
      Refuse(entry.key, error.what());
    } catch (const std::bad_alloc&) {
      Refuse(entry.key, "out of memory");
    }
    entry.origin = bytes_.name();
    last_key_ = entry.key;
    return true;
  }

  std::string ReadKey() {
    std::string key;
    int next = bytes_.Peek();
    for (; IsKeyByte(next); next = bytes_.Peek()) {
      key += static_cast<char>(bytes_.Get());
      CheckKeyLength(key);
    }
    if (last_key_.empty() && (key == "version" || !IsSpace(next))) RefuseOtherFile(key + std::string(bytes_.Peek(32)));
    if (next != ByteReader::kEnd && !IsSpace(next)) {
      Fail("damaged at byte {}: expected a key, found binary data", bytes_.offset());
    }
    if (next == ' ' || next == '\t') bytes_.Skip(1);
    // In text this can be an empty value on a last line without its newline.
    if (bytes_.Peek() == ByteReader::kEnd && !after_text_) {
      Fail("truncated at byte {}, in or just after the key '{}'", bytes_.offset(), Printable(key));
    }
    if (HasNoBreakSpace(key))
      Warn("{}: '{}' has a no-break space, and is read as one key", bytes_.name(), Printable(key));
    return key;
  }

  static void RefuseOtherFile(std::string_view start) {
    RefuseForeignContent(start);
    if (start.starts_with(std::string_view("\0B", 2)))
      Fail("it holds a single object, such as a model, not an archive");
    if (start.starts_with("RIFF")) Fail("it is an audio file, not an archive; list it in a script and use 'scp:'");
  }

  [[noreturn]] void Refuse(const std::string& key, std::string_view cause) {
    BlameFailedCommand(bytes_);
    std::string hint = bytes_.name().ends_with(".scp") ? "; a list of files is read with 'scp:', not 'ark:'" : "";
    if (!last_key_.empty()) hint = fmt::format(" (the last good key is '{}')", Printable(last_key_));
    Fail("{}: {}{}{}", bytes_.name(), key.empty() ? "" : fmt::format("key '{}': ", Printable(key)), cause, hint);
  }

  ByteReader bytes_;
  ValueReader read_;
  bool permissive_;
  bool closed_ = false;
  bool after_text_ = false;
  std::string last_key_;
};

class ScriptSequence final : public Sequence {
 public:
  ScriptSequence(const Rspecifier& specifier, ValueReader read)
      : script_(specifier.rxfilename, specifier.permissive), read_(read), permissive_(specifier.permissive) {}

  bool Next(Entry& entry) override {
    if (ended_) return false;
    for (ScriptLine line; script_.Next(line);) {
      entry = {line.key, LoadScriptValue(line, read_, permissive_), fmt::format("{}: {}", line.location, line.file)};
      if (!entry.value) continue;
      ++loaded_;
      return true;
    }
    ended_ = true;
    const int64_t entries = script_.entries();
    if (loaded_ == 0 && entries > 0)
      FailNothingDone("{}: none of its {} entries could be read", script_.name(), entries);
    if (loaded_ < entries) Warn("Skipped {} of {} entries of {}", entries - loaded_, entries, script_.name());
    return false;
  }

  void Close() override { script_.Close(); }

 private:
  ScriptReader script_;
  ValueReader read_;
  bool permissive_;
  bool ended_ = false;
  int64_t loaded_ = 0;
};

// Keeps a few entries of another sequence ready. An error arrives in its place, after the entries before it.
class BackgroundSequence final : public Sequence, Pinned {
 public:
  explicit BackgroundSequence(std::unique_ptr<Sequence> source)
      : source_(std::move(source)), thread_(StartThread([this] { ReadAhead(); })) {}
  ~BackgroundSequence() override { Stop(); }

  bool Next(Entry& entry) override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_.empty() || ended_; });
    if (ready_.empty()) {
      if (failure_) std::rethrow_exception(failure_);
      return false;
    }
    entry = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    return true;
  }

  void Close() override {
    Stop();
    if (failure_) std::rethrow_exception(failure_);
    source_->Close();
  }

 private:
  static constexpr size_t kDepth = 2;

  void ReadAhead() {
    try {
      for (Entry entry; source_->Next(entry);) {
        std::unique_lock lock(mutex_);
        ready_.push_back(std::exchange(entry, {}));
        changed_.notify_all();
        changed_.wait(lock, [&] { return ready_.size() < kDepth || ended_; });
        if (ended_) break;
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
    End();
  }

  void End() {
    const std::lock_guard lock(mutex_);
    ended_ = true;
    changed_.notify_all();
  }

  void Stop() {
    End();
    if (thread_.joinable()) thread_.join();
  }

  std::unique_ptr<Sequence> source_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> ready_;
  std::exception_ptr failure_;
  bool ended_ = false;
  std::thread thread_;  // Last, since it starts at once.
};

}  // namespace

void RefuseRange(std::string_view range) {
  Fail("the range [{}] applies only to matrices and vectors", Printable(range));
}

std::unique_ptr<Sequence> Sequence::Open(const std::string& rspecifier, ValueReader read) {
  const Rspecifier specifier(rspecifier);
  std::unique_ptr<Sequence> sequence;
  if (specifier.is_script) {
    sequence = std::make_unique<ScriptSequence>(specifier, read);
  } else {
    sequence = std::make_unique<ArchiveSequence>(specifier, read);
  }
  if (specifier.background) return std::make_unique<BackgroundSequence>(std::move(sequence));
  return sequence;
}

}  // namespace doppio::io::table_core
