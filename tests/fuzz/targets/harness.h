// What the fuzz targets have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/function-ref.h"
#include "io/file.h"
#include "io/table.h"
#include "support/bytes.h"

namespace doppio::testing {

// Bytes in memory that have a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  std::string path() const;

 private:
  int descriptor_;
};

// An input may hold several files. There are always `count`, and those that it lacks are empty.
inline const std::string kNextPart = "\n====\n";
std::vector<std::string> SplitParts(std::string_view bytes, size_t count);

// Runs a step whose Error is no reason to leave out the next.
void Attempt(FunctionRef<void()> step);

// Throws something that is not an Error.
void Require(bool holds, std::string_view claim);

// The input's first letter chooses which of the functions gets the rest: 'a' for the first.
void RunChosen(std::string_view bytes, const std::vector<void (*)(std::string_view)>& choices);

// Whatever is written, in either mode, must be read again; and in binary, be written the same.
void CheckRewrite(FunctionRef<std::string(bool)> write, FunctionRef<std::string(std::string, bool)> read_and_write);

template <typename T>
void CheckRewrite(const T& value) {
  CheckRewrite([&](bool binary) { return BytesOf(value, binary); },
               [](std::string bytes, bool binary) { return BytesOf(FromBytes<T>(std::move(bytes)), binary); });
}

// Adds a seed in each mode, as a file or as an archive of two entries.
template <typename T>
void AddFiles(std::string_view choice, const T& value, std::vector<std::string>& seeds) {
  for (const bool binary : {false, true}) seeds.push_back(std::string(choice) + BytesOf(value, binary));
}

template <typename T>
void AddArchives(std::string_view choice, const T& value, std::vector<std::string>& seeds) {
  for (const bool binary : {false, true}) {
    const std::string bytes = BytesOf(value, binary);
    seeds.push_back(fmt::format("{0}a {1}b {1}", choice, bytes));
  }
}

template <typename T>
std::vector<T> ReadArchive(std::string_view bytes) {
  const MemoryFile file(bytes);
  std::vector<T> values;
  for (io::TableEntry<T>& entry : io::TableReader<T>("ark:" + file.path())) values.push_back(std::move(entry.value));
  return values;
}

}  // namespace doppio::testing
