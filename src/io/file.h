// Kaldi's extended file names.
//   Input:  "-", "command |", "path:offset" or a path.
//   Output: "-", "| command" or a path.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/byte-reader.h"
#include "base/function-ref.h"
#include "base/pinned.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio {

namespace io {
class StagedFile;
}

// Call Close() on the result when done: a failure of any stage of a pipe shows there.
ByteReader OpenInput(const std::string& rxfilename);

// For a handler of errors from parsing: if the input has ended because its command failed, that is the better story,
// and this throws it.
void BlameFailedCommand(ByteReader& bytes);

// A regular file is written under a temporary name and takes its own at Commit(), once it is on the disk; without a
// Commit() the old file stays and nothing is left behind. Open it before long work, so that a bad path is reported at
// once.
class Output final : public ByteSink, Pinned {
 public:
  explicit Output(const std::string& wxfilename);
  ~Output() override;

  void Write(std::string_view bytes) override;
  void Flush();  // Hands the buffer to the system. A regular file still appears only at Commit().
  void Commit();

  // In place of Commit(), for a caller that gives several files their names together. Null unless it is a regular file.
  io::StagedFile* Seal();

  // Writes the marker and the object, and commits.
  template <typename T>
  void CommitObject(const T& object, bool binary) {
    Writer writer(*this, binary);
    writer.WriteMarker();
    WriteObjectTo(writer, object);
    Commit();
  }

  uint64_t offset() const;
  bool is_regular_file() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Opens the input, detects its mode, calls read, and closes it. Errors get the input's name, and say so if it is
// empty, gzipped or otherwise plainly something else.
void ReadFile(const std::string& rxfilename, FunctionRef<void(Reader&)> read);

template <typename T>
T ReadObject(const std::string& rxfilename) {
  T object{};
  ReadFile(rxfilename, [&](Reader& in) { Read(in, object); });
  return object;
}

// As ReadObject, and the name may end in a range: "[r0:r1]" or "[r0:r1,c0:c1]".
Matrix ReadMatrix(const std::string& rxfilename);

template <typename T>
void WriteObject(const std::string& wxfilename, const T& object, bool binary) {
  Output(wxfilename).CommitObject(object, binary);
}

// To standard output, where a failed write is an Error too.
inline void Print(std::string_view text) {
  Output output("-");
  output.Write(text);
  output.Commit();
}

// Calls visit on each line that is not blank, trimmed. Errors get "file:line".
void ForEachLine(const std::string& rxfilename, FunctionRef<void(std::string_view)> visit);
void ForEachLine(ByteReader bytes, FunctionRef<void(std::string_view)> visit);

}  // namespace doppio
