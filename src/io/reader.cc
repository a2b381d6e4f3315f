#include "io/reader.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/memory-limit.h"
#include "base/text.h"

namespace doppio {
namespace {

static_assert(std::endian::native == std::endian::little, "Kaldi's binary files are little-endian");

constexpr int kUnsignedSizeByte = 0xFC;  // -4

bool IsControl(char c) { return static_cast<unsigned char>(c) < 0x20; }

}  // namespace

Reader Reader::Detect(ByteReader& bytes) {
  if (bytes.Peek() != 0) {
    bytes.BeginText();
    return {bytes, false};
  }
  Reader in(bytes, true);
  if (bytes.Peek(2) != std::string_view("\0B", 2)) in.Unexpected("the binary marker");
  bytes.Skip(2);
  return in;
}

int Reader::PeekByte() {
  while (!binary_ && IsSpace(bytes_.Peek())) bytes_.Skip(1);
  return bytes_.Peek();
}

// Looks one byte further at a time, so that it never waits on a pipe for more than it needs.
std::string_view Reader::PeekWord(std::string_view stops) {
  for (size_t length = 0;; ++length) {
    const std::string_view ahead = bytes_.Peek(length + 1);
    if (ahead.size() == length || length == ByteReader::kMaxWordLength || IsSpace(ahead[length]) ||
        std::find(stops.begin(), stops.end(), ahead[length]) != stops.end()) {
      return ahead.substr(0, length);
    }
  }
}

std::string Reader::PeekToken() {
  while (IsSpace(bytes_.Peek())) bytes_.Skip(1);
  return std::string(PeekWord());
}

std::string Reader::ReadToken() {
  std::string token = PeekToken();
  const bool cut_short = binary_ && bytes_.Peek(token.size() + 1).size() == token.size();
  if (token.empty() || token.size() == ByteReader::kMaxWordLength || cut_short ||
      std::any_of(token.begin(), token.end(), IsControl)) {
    Unexpected("a token");
  }
  bytes_.Skip(token.size());
  bytes_.Get();
  return token;
}

bool Reader::Accept(std::string_view token) {
  while (IsSpace(bytes_.Peek())) bytes_.Skip(1);
  const std::string_view ahead = bytes_.Peek(token.size() + 1);
  if (!ahead.starts_with(token) || (ahead.size() > token.size() ? !IsSpace(ahead.back()) : binary_)) return false;
  bytes_.Skip(ahead.size());
  return true;
}

void Reader::Expect(std::string_view token) {
  if (!Accept(token)) Unexpected(fmt::format("'{}'", token));
}

template <typename Number>
Number Reader::ReadTextNumber(std::string_view what) {
  PeekByte();
  const std::string_view word = PeekWord("];");
  const std::optional<Number> number = ParseNumber<Number>(word);
  if (!number || word.size() == ByteReader::kMaxWordLength) Unexpected(what);
  bytes_.Skip(word.size());
  return *number;
}

template <typename Number>
bool Reader::AcceptSized(int size_byte, Number& value) {
  if (bytes_.Peek() != size_byte) return false;
  const std::string_view ahead = bytes_.Peek(1 + sizeof value);
  if (ahead.size() <= sizeof value) {
    bytes_.Skip(ahead.size());
    return false;
  }
  std::memcpy(&value, ahead.data() + 1, sizeof value);
  bytes_.Skip(ahead.size());
  return true;
}

int32_t Reader::ReadInt() {
  if (!binary_) return ReadTextNumber<int32_t>("an integer");
  int32_t value = 0;
  if (!AcceptSized(sizeof value, value)) Unexpected("an integer");
  return value;
}

uint32_t Reader::ReadUnsigned() {
  if (!binary_) {
    const auto value = ReadTextNumber<int64_t>("an unsigned integer");
    if (!std::in_range<uint32_t>(value)) Fail("expected an unsigned 32-bit integer, found {}", value);
    return static_cast<uint32_t>(value);
  }
  uint32_t value = 0;
  if (!AcceptSized(kUnsignedSizeByte, value)) Unexpected("an unsigned integer");
  return value;
}

float Reader::ReadFloat() { return binary_ ? static_cast<float>(ReadDouble()) : ReadTextNumber<float>("a number"); }

double Reader::ReadDouble() {
  if (!binary_) return ReadTextNumber<double>("a number");
  if (float narrow = 0; AcceptSized(sizeof narrow, narrow)) return narrow;
  double wide = 0;
  if (!AcceptSized(sizeof wide, wide)) Unexpected("a number");
  return wide;
}

bool Reader::ReadBool() {
  const int letter = PeekByte();
  if (letter != 'T' && letter != 'F') Unexpected("T or F");
  bytes_.Skip(1);
  return letter == 'T';
}

template <typename Item>
std::vector<Item> Reader::ReadBinaryList() {
  const int32_t count = ReadInt();
  CheckCount(count, sizeof(Item), "list items");
  std::vector<Item> list(count);
  ReadRaw(list.data(), list.size() * sizeof(Item));
  return list;
}

void Reader::OpenBracket() {
  if (PeekByte() != '[') Unexpected("'['");
  bytes_.Skip(1);
}

std::vector<int32_t> Reader::ReadIntList() {
  if (binary_) return ReadBinaryList<int32_t>();
  OpenBracket();
  std::vector<int32_t> list;
  while (PeekByte() != ']') list.push_back(ReadInt());
  bytes_.Skip(1);
  return list;
}

std::vector<std::pair<int32_t, int32_t>> Reader::ReadPairList() {
  if (binary_) return ReadBinaryList<std::pair<int32_t, int32_t>>();
  OpenBracket();
  std::vector<std::pair<int32_t, int32_t>> list;
  while (PeekByte() != ']') {
    const std::string_view word = PeekWord("]");
    const size_t comma = word.find(',');
    const std::optional<int32_t> first = ParseNumber<int32_t>(word.substr(0, comma));
    const std::optional<int32_t> second = ParseNumber<int32_t>(word.substr(comma + 1));
    if (comma == std::string_view::npos || !first || !second) Unexpected("a pair such as 1,2");
    list.emplace_back(*first, *second);
    bytes_.Skip(word.size());
  }
  bytes_.Skip(1);
  return list;
}

void Reader::ReadRaw(void* destination, size_t size) {
  const size_t found = bytes_.Read(destination, size);
  if (found < size) Fail("truncated at byte {}: {} more bytes were expected", bytes_.offset(), size - found);
}

void Reader::CheckCount(int64_t count, size_t bytes_each, std::string_view what) {
  constexpr double kHarmless = 1 << 20;
  if (count < 0) Fail("damaged before byte {}: it announces {} {}", bytes_.offset(), count, what);
  const double needed = static_cast<double>(count) * static_cast<double>(binary_ ? bytes_each : 1);
  if (needed <= kHarmless) return;
  const auto refuse = [&](std::string_view verdict, const std::string& reason) {
    Fail("{} at byte {}: it announces {} {}, which take {}, but {}", verdict, bytes_.offset(), count, what,
         FormatBytes(needed), reason);
  };
  std::optional<uint64_t> left = bytes_.BytesLeft();
  if (needed > MemoryLimit() && (!left || static_cast<double>(*left) >= needed)) {
    refuse("too large or damaged", fmt::format("there is only {} of memory", FormatBytes(MemoryLimit())));
  }
  // A pipe has no size, so it proves itself: the look-ahead doubles only once the bytes have really come.
  for (auto window = static_cast<size_t>(kHarmless); !left; window *= 2) {
    const auto wanted = static_cast<size_t>(std::min(static_cast<double>(window), needed));
    const size_t found = bytes_.Peek(wanted).size();
    if (found < window) left = found;
  }
  if (static_cast<double>(*left) >= needed) return;
  refuse("truncated or damaged", fmt::format("only {} follow", FormatBytes(static_cast<double>(*left))));
}

void Reader::Unexpected(std::string_view what) {
  PeekByte();
  const std::string word(PeekWord());
  const bool at_end = bytes_.Peek(word.size() + 1).size() == word.size();
  const uint64_t offset = bytes_.offset();
  const bool too_long = word.size() == ByteReader::kMaxWordLength;
  if (word.starts_with(std::string(4, '\0')) || ((at_end || too_long) && word.size() > 1 && word.back() == '\0')) {
    Fail("damaged at byte {}: expected {}, found a run of zero bytes", offset + word.find('\0'), what);
  }
  if (at_end && (binary_ || word.empty())) Fail("truncated at byte {}: expected {}", offset + word.size(), what);
  const std::string shown = Printable(word, 40);
  if (word.empty() || shown.find("\\x") != std::string::npos) {
    Fail("damaged at byte {}, or another kind of data: expected {}, found binary data", offset, what);
  }
  if (too_long)
    Fail("expected {} at byte {}, found a word that reaches the limit of {} bytes", what, offset, word.size());
  if (at_end) {
    Fail("expected {}, found '{}' at the very end; the input may be truncated at byte {}", what, shown,
         offset + word.size());
  }
  std::string note;
  if (const std::optional<std::string> character = DescribeNonAscii(word)) {
    note = fmt::format("; the word has {}", *character);
  } else if (word.find(',') != std::string::npos && IsDigit(word.back())) {
    note = "; numbers take a decimal point, not a comma";
  }
  Fail("expected {}, found '{}' at byte {}{}", what, shown, offset, note);
}

}  // namespace doppio
