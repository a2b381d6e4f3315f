// Kaldi's tables: archives and script files of keyed values, named by rspecifiers and wspecifiers.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "io/range.h"
#include "io/reader.h"
#include "io/table-core.h"
#include "io/table-values.h"
#include "io/writer.h"

namespace doppio::io {

template <typename T>
struct TableEntry {
  std::string key;
  T value;
};

// A script may give ranges for a T that has an ApplyRange.
template <typename T>
table_core::Value ReadTableValue(ByteReader& bytes, std::string_view range) {
  auto value = std::make_shared<T>();
  TableFormat<T>::ReadEntry(bytes, *value);
  if (range.empty()) return value;
  if constexpr (requires { ApplyRange(range, *value); }) {
    ApplyRange(range, *value);
    return value;
  }
  table_core::RefuseRange(range);
}

// Reads a table in order:  for (auto& [key, value] : TableReader<Matrix>("scp:feats.scp")) ...
// Values may be moved out. Reaching the end closes the input and reports a failed pipe.
template <typename T>
class TableReader {
 public:
  struct Iterator {
    TableReader* reader;  // Null at the end.
    TableEntry<T>& operator*() const { return reader->current_; }
    Iterator& operator++() {
      if (!reader->Next(reader->current_)) reader = nullptr;
      return *this;
    }
    bool operator==(const Iterator&) const = default;
  };

  explicit TableReader(const std::string& rspecifier)
      : sequence_(table_core::Sequence::Open(rspecifier, ReadTableValue<T>)) {}

  bool Next(TableEntry<T>& entry) {
    table_core::Entry next;
    if (!sequence_->Next(next)) return false;
    entry.key = std::move(next.key);
    entry.value = std::move(*static_cast<T*>(next.value.get()));
    origin_ = std::move(next.origin);
    return true;
  }

  Iterator begin() { return ++Iterator{this}; }
  Iterator end() { return {nullptr}; }

  // Where the last entry came from, for messages: "feats.ark" or "wav.scp:3: a.wav".
  const std::string& origin() const { return origin_; }

  // For stopping before the end. Reports a failed pipe.
  void Close() { sequence_->Close(); }

 private:
  std::unique_ptr<table_core::Sequence> sequence_;
  TableEntry<T> current_{};
  std::string origin_;
};

// Looks values up by key. With a utt2spk rspecifier, keys are mapped through that table first.
template <typename T>
class TableLookup {
 public:
  explicit TableLookup(const std::string& rspecifier, const std::string& utt2spk_rspecifier = "")
      : lookup_(table_core::Lookup::Open(rspecifier, utt2spk_rspecifier, ReadTableValue<T>)) {}

  // Null if absent. Valid until the next call.
  const T* Find(const std::string& key) { return static_cast<const T*>(lookup_->Find(key)); }

  // Reports a failed pipe, repeated keys, and keys that were missed because an archive is not sorted as declared.
  void Close() { lookup_->Close(); }

 private:
  std::unique_ptr<table_core::Lookup> lookup_;
};

template <typename T>
class TableWriter {
 public:
  explicit TableWriter(const std::string& wspecifier) : sink_(table_core::Sink::Open(wspecifier)) {}

  void Write(std::string_view key, const T& value) {
    sink_->Write(key, [&](Writer& out) { TableFormat<T>::WriteEntry(out, value); });
  }

  void Commit() { sink_->Commit(); }  // Without it, no file appears.

 private:
  std::unique_ptr<table_core::Sink> sink_;
};

}  // namespace doppio::io
