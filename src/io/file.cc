#include "io/file.h"

#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/foreign-content.h"
#include "base/text.h"
#include "io/range.h"
#include "io/specifier.h"
#include "io/subprocess.h"

namespace doppio {
namespace {

class CommandSource final : public ByteSource {
 public:
  CommandSource(std::string command, std::string name)
      : command_(std::move(command), io::Subprocess::Direction::kFromCommand),
        pipe_(BorrowDescriptor(command_.descriptor(), std::move(name))) {}

  size_t Read(char* buffer, size_t size) override { return command_.descriptor() < 0 ? 0 : pipe_->Read(buffer, size); }

  // A short tail is read first, since some programs report a broken pipe as a failure.
  void Close() override {
    constexpr size_t kShortTail = size_t{1} << 16;
    std::array<char, 4096> discarded{};
    for (size_t total = 0; total < kShortTail;) {
      const size_t count = Read(discarded.data(), discarded.size());
      if (count == 0) break;
      total += count;
    }
    command_.Finish();
  }

 private:
  io::Subprocess command_;
  std::unique_ptr<ByteSource> pipe_;
};

// The likely reason why a name that cannot be opened was not meant as a path.
std::string_view LikelySlip(std::string_view name) {
  if (name.starts_with('"') || name.starts_with('\'')) return "a path takes no quotes here, even if it has spaces";
  if (name.starts_with('|')) return "a command that supplies input has its '|' at the end";
  if (io::IsTableSpecifier(name)) return "a plain file name is expected here, not a table";
  if (name.starts_with('#') || name.find(" #") != std::string_view::npos) return "'#' does not begin a comment here";
  if (Trim(name) != name) return "the name begins or ends with a space";
  if (name.find_first_of("| \t") != std::string_view::npos) return "if this is a command, it must end with '|'";
  if (name.starts_with('~')) return "'~' is not expanded here";
  return "";
}

// Every line feed of a binary file follows a carriage return only if something put those there.
bool HasConvertedNewlines(std::string_view start) {
  int count = 0;
  for (size_t at = start.find('\n', 1); at != std::string_view::npos; at = start.find('\n', at + 1), ++count) {
    if (start[at - 1] != '\r') return false;
  }
  return count > 1;
}

}  // namespace

ByteReader OpenInput(const std::string& rxfilename) {
  if (rxfilename.empty() || rxfilename == "-")
    return {BorrowDescriptor(STDIN_FILENO, "standard input"), "standard input"};
  const std::string name = Printable(rxfilename, 2000);
  if (const std::string_view line = Trim(rxfilename); line.ends_with('|')) {
    const std::string quoted = fmt::format("'{}'", name);
    return {std::make_unique<CommandSource>(std::string(Trim(line.substr(0, line.size() - 1))), quoted), quoted};
  }
  const io::FileOffset place = io::SplitOffset(rxfilename).value_or(io::FileOffset{rxfilename, 0});
  try {
    return {OpenFile(place.path, place.offset), name, place.offset};
  } catch (const Error& error) {
    const std::string_view slip = LikelySlip(rxfilename);
    if (slip.empty()) throw;
    Fail(error.kind(), "{}; {}", error.what(), slip);
  }
}

void BlameFailedCommand(ByteReader& bytes) {
  if (bytes.BytesLeft()) bytes.Close();  // A pipe knows that only after its end.
}

void ReadFile(const std::string& rxfilename, FunctionRef<void(Reader&)> read) {
  constexpr size_t kSampleSize = 4096;
  ByteReader bytes = OpenInput(rxfilename);
  const std::string start(bytes.Peek(kSampleSize));
  try {
    WithContext(bytes.name(), [&] {
      if (start.empty() && bytes.offset() > 0) Fail("the offset is past the end of the file");
      if (start.empty()) Fail("the input is empty");
      RefuseForeignContent(start);
      Reader in = Reader::Detect(bytes);
      read(in);
    });
  } catch (const Error& error) {
    BlameFailedCommand(bytes);
    if (start.starts_with(std::string_view("\0B", 2)) && HasConvertedNewlines(start)) {
      Fail(error.kind(), "{}; this binary file appears to be damaged by newline conversion (LF to CRLF)", error.what());
    }
    if (start.starts_with("\xD6\xFD\xB2\x7E")) Fail(error.kind(), "{}; this is an OpenFst file", error.what());
    throw;
  }
  bytes.Close();
}

Matrix ReadMatrix(const std::string& rxfilename) {
  const io::RangedName name = io::SplitRange(rxfilename);
  auto matrix = ReadObject<Matrix>(name.rxfilename);
  if (!name.range.empty()) WithContext(rxfilename, [&] { io::ApplyRange(name.range, matrix); });
  return matrix;
}

void ForEachLine(const std::string& rxfilename, FunctionRef<void(std::string_view)> visit) {
  ForEachLine(OpenInput(rxfilename), visit);
}

void ForEachLine(ByteReader bytes, FunctionRef<void(std::string_view)> visit) {
  for (std::string line; bytes.ReadNonBlankLine(line);) {
    try {
      visit(line);
    } catch (Error& error) {
      BlameFailedCommand(bytes);
      error.AddContext(bytes.LineLocation());
      throw;
    }
  }
  bytes.Close();
}

}  // namespace doppio
