// Writing a table.

#include <algorithm>
#include <optional>

#include "base/log.h"
#include "base/text.h"
#include "io/archive-pair.h"
#include "io/file.h"
#include "io/script.h"
#include "io/specifier.h"
#include "io/table-core.h"

namespace doppio::io::table_core {
namespace {

// An archive, and perhaps a script of offsets into it.
class ArchiveSink final : public Sink {
 public:
  explicit ArchiveSink(const Wspecifier& specifier)
      : specifier_(specifier), archive_name_(specifier.archive.value_or("")), archive_(archive_name_) {
    if (!specifier.script) return;
    script_.emplace(*specifier.script);
    if (!archive_.is_regular_file())
      Warn("'{}' is not a file, so the script's offsets will lead nowhere", archive_name_);
  }

  void Write(std::string_view key, FunctionRef<void(Writer&)> write) override {
    CheckKeyLength(key);
    if (!std::all_of(key.begin(), key.end(), [](unsigned char byte) { return IsKeyByte(byte); })) {
      Fail("{}: cannot write the key '{}': it has a space or a control character", archive_name_, Printable(key));
    }
    Writer out(archive_, specifier_.binary);
    out.WriteToken(key);
    const uint64_t offset = archive_.offset();
    write(out);
    if (script_) script_->Write(fmt::format("{} {}:{}\n", key, archive_name_, offset));
    if (specifier_.flush) Flush();
  }

  void Commit() override {
    Flush();  // A full disk then stops both, and leaves no new archive beside an old script.
    if (script_ && script_->is_regular_file() && archive_.is_regular_file()) {
      StagedFile* archive = archive_.Seal();
      return PublishPair(*archive, *script_->Seal());
    }
    archive_.Commit();
    if (script_) script_->Commit();
  }

 private:
  void Flush() {
    archive_.Flush();
    if (script_) script_->Flush();
  }

  Wspecifier specifier_;
  std::string archive_name_;
  Output archive_;
  std::optional<Output> script_;
};

// Each value goes to the file that a script gives for its key.
class ScriptSink final : public Sink {
 public:
  explicit ScriptSink(const Wspecifier& specifier)
      : specifier_(specifier), name_(specifier.script.value_or("")), lines_(ReadScript(name_)) {}

  void Write(std::string_view key, FunctionRef<void(Writer&)> write) override {
    const auto found = lines_.find(key);
    if (found == lines_.end()) {
      if (specifier_.permissive) return;
      Fail("{} gives no file for key '{}'; to make a new script, write to 'ark,scp:'", name_, Printable(key));
    }
    WithContext(found->second.location, [&] {
      Output output(found->second.file);
      Writer out(output, specifier_.binary);
      write(out);
      output.Commit();
    });
  }

  void Commit() override {}

 private:
  Wspecifier specifier_;
  std::string name_;
  std::map<std::string, ScriptLine, std::less<>> lines_;
};

}  // namespace

std::unique_ptr<Sink> Sink::Open(const std::string& wspecifier) {
  const Wspecifier specifier(wspecifier);
  if (specifier.archive) return std::make_unique<ArchiveSink>(specifier);
  return std::make_unique<ScriptSink>(specifier);
}

}  // namespace doppio::io::table_core
