// Reading a table in order.

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "base/text.h"
#include "io/file.h"
#include "io/script.h"
#include "io/specifier.h"
#include "io/table-core.h"

namespace doppio::table_core {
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
      BlameFailedCommand(bytes_);
      Fail("{}: {}{}{}", bytes_.name(), entry.key.empty() ? "" : fmt::format("key '{}': ", Printable(entry.key)),
           error.what(), Hint());
    }
    entry.origin = bytes_.name();
    last_key_ = entry.key;
    return true;
  }

  std::string ReadKey() {
    constexpr size_t kLongestKey = 4096;
    std::string key;
    int next = bytes_.Peek();
    for (; next > ' ' && next != 0x7F && next != 0xFF && key.size() < kLongestKey; next = bytes_.Peek()) {
      key += static_cast<char>(bytes_.Get());
    }
    if (last_key_.empty() && (key == "version" || !IsSpace(next)))
      RefuseForeignContent(key + std::string(bytes_.Peek(32)));
    if (next != ByteReader::kEnd && !IsSpace(next)) {
      Fail("damaged at byte {}: expected a key, found binary data", bytes_.offset());
    }
    if (next == ' ' || next == '\t') bytes_.Skip(1);
    // In text this can be an empty value on a last line without its newline.
    if (bytes_.Peek() == ByteReader::kEnd && !after_text_) {
      Fail("truncated at byte {}, in or just after the key '{}'", bytes_.offset(), Printable(key));
    }
    return key;
  }

  static void RefuseForeignContent(std::string_view start) {
    if (const std::string foreign = DescribeForeignContent(start); !foreign.empty()) Fail("{}", foreign);
    if (start.starts_with(std::string_view("\0B", 2)))
      Fail("it holds a single object, such as a model, not an archive");
    if (start.starts_with("RIFF")) Fail("it is an audio file, not an archive; list it in a script and use 'scp:'");
  }

  std::string Hint() const {
    if (!last_key_.empty()) return fmt::format(" (the last good key is '{}')", Printable(last_key_));
    return bytes_.name().ends_with(".scp") ? "; a list of files is read with 'scp:', not 'ark:'" : "";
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
    for (ScriptLine line; script_.Next(line); ++skipped_) {
      entry = {line.key, LoadScriptValue(line, read_, permissive_), fmt::format("{}: {}", line.location, line.file)};
      if (entry.value) return true;
    }
    if (skipped_ > 0) Warn("Skipped {} entries that could not be read", std::exchange(skipped_, 0));
    return false;
  }

  void Close() override { script_.Close(); }

 private:
  ScriptReader script_;
  ValueReader read_;
  bool permissive_;
  int64_t skipped_ = 0;
};

// Keeps a few entries of another sequence ready. An error arrives in its place, after the entries before it.
class BackgroundSequence final : public Sequence {
 public:
  explicit BackgroundSequence(std::unique_ptr<Sequence> source)
      : source_(std::move(source)), thread_([this] { ReadAhead(); }) {}
  BackgroundSequence(const BackgroundSequence&) = delete;
  BackgroundSequence& operator=(const BackgroundSequence&) = delete;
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

}  // namespace doppio::table_core
