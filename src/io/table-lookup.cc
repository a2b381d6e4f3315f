// Finding the values of a table by key.

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "io/script.h"
#include "io/specifier.h"
#include "io/table.h"

namespace doppio::io::table_core {
namespace {

// Reads forward only, so that pipes work, and keeps what it passes over for as long as it may be asked for.
class ArchiveLookup final : public Lookup {
 public:
  ArchiveLookup(const std::string& rspecifier, ValueReader read)
      : name_(Printable(rspecifier, 2000)), specifier_(rspecifier), archive_(Sequence::Open(rspecifier, read)) {}

  const void* Find(const std::string& key) override {
    if (key != last_asked_) MoveOnTo(key);
    while (!kept_.contains(key) && !(specifier_.sorted && last_read_ > key)) {
      Entry entry;
      if (!ReadNext(entry)) break;
      if (specifier_.called_sorted && entry.key < key) continue;
      if (!kept_.emplace(entry.key, entry.value).second) FailRepeated(entry.key);
    }
    const auto found = kept_.find(key);
    if (found == kept_.end()) {
      missed_ = true;
      return nullptr;
    }
    if (!found->second) Fail("{}: key '{}' is needed twice, but option 'o' says once", name_, Printable(key));
    return found->second.get();
  }

  void Close() override {
    // A key that was asked for may come again further on; or, if it was missed, be there out of order.
    for (Entry entry; (missed_ || !specifier_.sorted) && ReadNext(entry);) {
      if (kept_.contains(entry.key)) FailRepeated(entry.key);
    }
    archive_->Close();
  }

 private:
  void MoveOnTo(const std::string& key) {
    if (specifier_.called_sorted) {
      if (key < last_asked_) {
        Fail("{}: option 'cs' says that keys are asked for in sorted order, but '{}' and '{}' are out of order", name_,
             Printable(last_asked_), Printable(key));
      }
      kept_.erase(kept_.begin(), kept_.lower_bound(key));
    } else if (const auto used = kept_.find(last_asked_); specifier_.once && used != kept_.end()) {
      used->second.reset();
    }
    last_asked_ = key;
  }

  bool ReadNext(Entry& entry) {
    if (!archive_->Next(entry)) return false;
    if (entry.key == last_read_) FailRepeated(entry.key);
    if (specifier_.sorted && entry.key < last_read_) {
      Fail("{}: option 's' says that the keys are sorted, but '{}' and '{}' are out of order (sort with LC_ALL=C)",
           name_, Printable(last_read_), Printable(entry.key));
    }
    last_read_ = entry.key;
    return true;
  }

  [[noreturn]] void FailRepeated(const std::string& key) const {
    Fail("{}: key '{}' is repeated", name_, Printable(key));
  }

  std::string name_;
  Rspecifier specifier_;
  std::unique_ptr<Sequence> archive_;
  std::map<std::string, Value> kept_;
  std::string last_read_;
  std::string last_asked_;
  bool missed_ = false;
};

class ScriptLookup final : public Lookup {
 public:
  ScriptLookup(const Rspecifier& specifier, ValueReader read)
      : lines_(ReadScript(specifier.rxfilename, specifier.permissive)),
        read_(read),
        permissive_(specifier.permissive) {}

  const void* Find(const std::string& key) override {
    if (key != key_) {
      const auto found = lines_.find(key);
      value_ = found == lines_.end() ? nullptr : LoadScriptValue(found->second, read_, permissive_);
      key_ = key;
    }
    return value_.get();
  }

  void Close() override {}

 private:
  std::map<std::string, ScriptLine, std::less<>> lines_;
  ValueReader read_;
  bool permissive_;
  std::string key_;
  Value value_;
};

class SpeakerLookup final : public Lookup {
 public:
  SpeakerLookup(const std::string& rspecifier, const std::string& utt2spk, ValueReader read)
      : name_(utt2spk), speakers_(utt2spk), values_(Open(rspecifier, "", read)) {}

  const void* Find(const std::string& key) override {
    const std::string* speaker = speakers_.Find(key);
    if (speaker != nullptr) return values_->Find(*speaker);
    speakers_.Close();
    Fail("{}: utterance '{}' is missing, so its speaker is unknown", name_, Printable(key));
  }

  void Close() override {
    speakers_.Close();
    values_->Close();
  }

 private:
  std::string name_;
  TableLookup<std::string> speakers_;
  std::unique_ptr<Lookup> values_;
};

}  // namespace

std::unique_ptr<Lookup> Lookup::Open(const std::string& rspecifier, const std::string& utt2spk, ValueReader read) {
  if (!utt2spk.empty()) return std::make_unique<SpeakerLookup>(rspecifier, utt2spk, read);
  const Rspecifier specifier(rspecifier);
  if (specifier.is_script) return std::make_unique<ScriptLookup>(specifier, read);
  return std::make_unique<ArchiveLookup>(rspecifier, read);
}

}  // namespace doppio::io::table_core
