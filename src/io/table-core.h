// The workings of table.h, which know nothing of the type of the values. Use table.h.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/byte-reader.h"
#include "base/function-ref.h"
#include "io/writer.h"

namespace doppio::io::table_core {

using Value = std::shared_ptr<void>;

// Reads one value, and cuts it to a range unless that is empty.
using ValueReader = Value (*)(ByteReader& bytes, std::string_view range);

[[noreturn]] void RefuseRange(std::string_view range);

// Whether a key in an archive may have this byte.
constexpr bool IsKeyByte(int byte) { return byte > ' ' && byte != 0x7F && byte != 0xFF; }

struct Entry {
  std::string key;
  Value value;
  std::string origin;  // The file, or the script's line and the file that it names
};

class Sequence {
 public:
  static std::unique_ptr<Sequence> Open(const std::string& rspecifier, ValueReader read);
  virtual ~Sequence() = default;
  virtual bool Next(Entry& entry) = 0;
  virtual void Close() = 0;
};

class Lookup {
 public:
  static std::unique_ptr<Lookup> Open(const std::string& rspecifier, const std::string& utt2spk, ValueReader read);
  virtual ~Lookup() = default;
  virtual const void* Find(const std::string& key) = 0;
  virtual void Close() = 0;
};

class Sink {
 public:
  static std::unique_ptr<Sink> Open(const std::string& wspecifier);
  virtual ~Sink() = default;
  virtual void Write(std::string_view key, FunctionRef<void(Writer&)> write) = 0;
  virtual void Commit() = 0;
};

}  // namespace doppio::io::table_core
