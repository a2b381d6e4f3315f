// Kaldi's tables: archives and script files of keyed values, named by rspecifiers and wspecifiers.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/reader.h"
#include "io/writer.h"

namespace doppio {

// How a T stands in a table. Specialize it for types that differ from a stand-alone object: FSTs and lattices, which
// have no marker, and the values that fill a line of text (table-values.h).
template <typename T>
struct TableFormat {
  static void ReadEntry(ByteReader& bytes, T& value) {
    Reader in = Reader::Detect(bytes);
    Read(in, value);
  }
  static void WriteEntry(Writer& out, const T& value) {
    out.WriteMarker();
    Write(out, value);
  }
};

template <typename T>
struct TableEntry {
  std::string key;
  T value;
};

// Reads a table in order:  for (auto& [key, value] : TableReader<Matrix>("scp:feats.scp")) ...
// Values may be moved out. Reaching the end closes the input and reports a failed pipe.
template <typename T>
class TableReader {
 public:
  explicit TableReader(const std::string& rspecifier);
  bool Next(TableEntry<T>& entry);
  // begin(), end()
};

// Looks values up by key. With a utt2spk rspecifier, keys are mapped through that table first.
template <typename T>
class TableLookup {
 public:
  explicit TableLookup(const std::string& rspecifier, const std::string& utt2spk_rspecifier = "");
  const T* Find(const std::string& key);  // Null if absent. Valid until the next call.
  void Close();                           // Reports a failed pipe.
};

template <typename T>
class TableWriter {
 public:
  explicit TableWriter(const std::string& wspecifier);
  void Write(std::string_view key, const T& value);
  void Commit();  // Without it, no file appears.
};

}  // namespace doppio
