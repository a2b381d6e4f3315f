#include "io/table-values.h"

#include <algorithm>
#include <type_traits>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/utf8.h"

namespace doppio::io {
namespace {

using IntList = std::vector<int32_t>;
using IntPair = std::pair<int32_t, int32_t>;
using Words = std::vector<std::string>;

template <typename T>
constexpr bool kAlwaysText = std::is_same_v<T, std::string> || std::is_same_v<T, Words>;

// In binary, a pair is its two members, and a list is its length and its items.
template <typename T>
void ReadBinary(Reader& in, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    Read(in, value);
  } else if constexpr (requires { value.first; }) {
    Read(in, value.first);
    Read(in, value.second);
  } else {
    const int32_t count = in.ReadInt();
    in.CheckCount(count, 5, "items");
    value.resize(count);
    for (auto& item : value) ReadBinary(in, item);
  }
}

template <typename T>
void WriteBinary(Writer& out, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    Write(out, value);
  } else if constexpr (requires { value.first; }) {
    Write(out, value.first);
    Write(out, value.second);
  } else {
    out.WriteInt(static_cast<int32_t>(value.size()));
    for (const auto& item : value) WriteBinary(out, item);
  }
}

// Passes over blanks, and says whether the line is over.
bool AtLineEnd(Reader& in) {
  for (ByteReader& bytes = in.bytes();; bytes.Skip(1)) {
    const int next = bytes.Peek();
    if (next == '\n' || next == '\r' || next == ByteReader::kEnd) return true;
    if (!IsSpace(next)) return false;
  }
}

bool AcceptOnLine(Reader& in, char mark) {
  if (AtLineEnd(in) || in.bytes().Peek() != mark) return false;
  in.bytes().Skip(1);
  return true;
}

template <typename T>
void ReadText(Reader& in, T& value) {
  if (AtLineEnd(in))
    Fail("the line ends at byte {}, where a value is expected; it may be truncated", in.bytes().offset());
  Read(in, value);
}

void ReadText(Reader& in, IntList& list) {
  while (!AtLineEnd(in) && in.bytes().Peek() != ';') list.push_back(in.ReadInt());
}

void ReadText(Reader& in, std::vector<IntList>& lists) {
  while (!AtLineEnd(in)) {
    ReadText(in, lists.emplace_back());
    if (!AcceptOnLine(in, ';')) Fail("each list must end with ';', and the last one does not");
  }
}

void ReadText(Reader& in, std::vector<IntPair>& pairs) {
  while (!AtLineEnd(in)) {
    ReadText(in, pairs.emplace_back().first);
    ReadText(in, pairs.back().second);
    if (!AcceptOnLine(in, ';')) break;
  }
}

void ReadText(Reader& in, Posterior& posterior) {
  while (!AtLineEnd(in)) {
    if (!AcceptOnLine(in, '[')) in.Unexpected("a posterior such as '[ 3 1 ]' (ali-to-post converts alignments)");
    auto& frame = posterior.emplace_back();
    while (!AcceptOnLine(in, ']')) {
      ReadText(in, frame.emplace_back().first);
      ReadText(in, frame.back().second);
    }
  }
}

void ReadText(Reader& in, Words& words) {
  ByteReader& bytes = in.bytes();
  std::string line;
  for (int next = bytes.Peek(); next != ByteReader::kEnd && next != '\n' && next != '\r'; next = bytes.Peek()) {
    if (next == 0) Fail("damaged at byte {}, or a binary file: expected words, found a zero byte", bytes.offset());
    if (line.size() == ByteReader::kMaxLineLength) Fail("the line is longer than the limit of {} bytes", line.size());
    line += static_cast<char>(bytes.Get());
  }
  DropByteOrderMarks(line);
  for (const std::string_view word : SplitAtAnySpace(line)) words.emplace_back(word);
}

void ReadText(Reader& in, std::string& word) {
  Words words;
  ReadText(in, words);
  if (words.size() != 1) Fail("expected one word after the key, found {}", words.size());
  word = std::move(words[0]);
}

template <typename T>
void WriteText(Writer& out, const T& value) {
  Write(out, value);
}

void WriteText(Writer& out, const IntList& list) {
  for (const int32_t item : list) out.WriteInt(item);
}

void WriteText(Writer& out, const std::vector<IntList>& lists) {
  for (const IntList& list : lists) {
    WriteText(out, list);
    out.WriteToken(";");
  }
}

void WriteText(Writer& out, const std::vector<IntPair>& pairs) {
  for (const IntPair& pair : pairs) {
    if (&pair != pairs.data()) out.WriteToken(";");
    out.WriteInt(pair.first);
    out.WriteInt(pair.second);
  }
}

void WriteText(Writer& out, const Posterior& posterior) {
  for (const auto& frame : posterior) {
    out.WriteToken("[");
    for (const auto& [label, weight] : frame) {
      out.WriteInt(label);
      out.WriteFloat(weight);
    }
    out.WriteToken("]");
  }
}

void WriteText(Writer& out, const Words& words) {
  for (const std::string& word : words) out.WriteToken(word);
}

void WriteText(Writer& out, const std::string& word) { out.WriteRaw(word); }

template <typename T>
void ReadBinaryEntry(Reader& in, T& value) {
  if constexpr (kAlwaysText<T>) {
    Fail("expected words, found binary data");
  } else {
    try {
      ReadBinary(in, value);
    } catch (const Error& error) {
      if (!std::is_same_v<T, Posterior>) throw;
      Fail("{}; if these are alignments, convert them with ali-to-post", error.what());
    }
  }
}

}  // namespace

template <typename T>
void LineFormat<T>::ReadEntry(ByteReader& bytes, T& value) {
  value = {};
  Reader in = Reader::Detect(bytes);
  if (in.binary()) return ReadBinaryEntry(in, value);
  ReadText(in, value);
  if (!AtLineEnd(in)) in.Unexpected("the end of the line");
  bytes.Get();
}

template <typename T>
void LineFormat<T>::WriteEntry(Writer& out, const T& value) {
  if constexpr (!kAlwaysText<T>) {
    out.WriteMarker();
    if (out.binary()) return WriteBinary(out, value);
  }
  WriteText(out, value);
  out.WriteRaw("\n");
}

template struct LineFormat<int32_t>;
template struct LineFormat<float>;
template struct LineFormat<double>;
template struct LineFormat<IntList>;
template struct LineFormat<std::vector<IntList>>;
template struct LineFormat<std::vector<IntPair>>;
template struct LineFormat<Posterior>;
template struct LineFormat<std::string>;
template struct LineFormat<Words>;

}  // namespace doppio::io
