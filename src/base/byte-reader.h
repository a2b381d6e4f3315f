// Buffered reading. All input passes through here, so all text is treated alike: a UTF-8 byte order mark
// is dropped, UTF-16 is refused by name, any line ending will do, and the last line needs none.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace doppio {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Reads between 1 and `size` bytes, or returns 0 at the end. A fault is an Error.
  virtual size_t Read(char* buffer, size_t size) = 0;

  // How many bytes are still to come, where that is known.
  virtual std::optional<uint64_t> BytesLeft() const { return std::nullopt; }

  // Goes forward or back by this many bytes. Only for a source that CanMove.
  virtual bool CanMove() const { return false; }
  virtual void Move(int64_t /*distance*/) {}

  // Ends the reading and reports a fault that only shows then, such as a command's exit status.
  virtual void Close() {}
};

// Opens a plain file at a byte offset. A missing file or a directory is an Error with the path and the system's reason.
std::unique_ptr<ByteSource> OpenFile(const std::string& path, uint64_t offset = 0);

// Reads from an open file descriptor, which stays open. The name is for messages.
std::unique_ptr<ByteSource> BorrowDescriptor(int descriptor, std::string name);

std::unique_ptr<ByteSource> OpenString(std::string bytes);

class ByteReader {
 public:
  static constexpr int kEnd = -1;
  static constexpr size_t kMaxLineLength = size_t{1} << 26;
  static constexpr size_t kMaxWordLength = 4096;  // Of a key, a token or a number

  // `offset` is where the source starts within its file.
  ByteReader(std::unique_ptr<ByteSource> source, std::string name, uint64_t offset = 0);

  const std::string& name() const { return name_; }
  uint64_t offset() const { return buffer_offset_ + position_; }
  std::optional<uint64_t> BytesLeft() const;

  // The next byte as 0..255, or kEnd.
  int Peek() { return position_ < end_ || Fill(1) ? static_cast<unsigned char>(buffer_[position_]) : kEnd; }
  int Get() { return position_ < end_ || Fill(1) ? static_cast<unsigned char>(buffer_[position_++]) : kEnd; }

  // The next `size` bytes, or all that are left, without consuming them. Valid until the next call.
  std::string_view Peek(size_t size);

  // Consumes bytes that Peek has shown.
  void Skip(size_t size) { position_ += size; }

  // Returns how many bytes were read; fewer than `size` only at the end.
  size_t Read(void* destination, size_t size);

  // As Read, but waits only for the first byte.
  size_t ReadSome(void* destination, size_t size);

  // Only audio needs these. A pipe cannot seek.
  bool CanSeek() const { return source_->CanMove(); }
  void Seek(uint64_t offset);

  // Drops a UTF-8 byte order mark at this position, and refuses UTF-16.
  void BeginText();

  // Reads up to the next line ending, and consumes that. Returns false at the end. Calls BeginText, also on later
  // lines, since files get joined with cat. What is plainly not text is an Error.
  bool ReadLine(std::string& line);

  // As ReadLine, but trims the line and passes over blank ones.
  bool ReadNonBlankLine(std::string& line);

  // "name:number" for the line that ReadLine returned last.
  std::string LineLocation() const;
  int64_t line_number() const { return line_number_; }

  // Whether reading has met the end, as after a last line that lacks its newline. It does not look ahead.
  bool met_end() const { return exhausted_ && position_ == end_; }

  void Close() { source_->Close(); }

 private:
  [[noreturn]] void RefuseZeroByte(const std::string& line);
  // Makes at least `size` unread bytes available; false if the source ends first.
  bool Fill(size_t size);

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::vector<char> buffer_;
  uint64_t buffer_offset_;
  size_t position_ = 0;
  size_t end_ = 0;
  bool exhausted_ = false;
  int64_t line_number_ = 0;
};

}  // namespace doppio
