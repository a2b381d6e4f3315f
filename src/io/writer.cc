#include "io/writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <type_traits>

#include "base/error.h"
#include "base/text.h"

namespace doppio {
namespace {

constexpr int kTextDigits = 7;

template <typename Number>
void WriteNumber(Writer& out, Number value, char text_separator = ' ') {
  std::array<char, 32> buffer{};
  char* end = buffer.data();
  if (out.binary()) {
    constexpr int kSize = sizeof value;
    buffer[0] = static_cast<char>(std::is_unsigned_v<Number> ? -kSize : kSize);
    std::memcpy(&buffer[1], &value, kSize);
    return out.WriteRaw(buffer.data(), 1 + kSize);
  }
  if constexpr (std::is_floating_point_v<Number>) {
    end = std::to_chars(end, &buffer.back(), value, std::chars_format::general, kTextDigits).ptr;
  } else {
    end = std::to_chars(end, &buffer.back(), value).ptr;
  }
  *end++ = text_separator;
  out.WriteRaw(buffer.data(), end - buffer.data());
}

template <typename Item>
void WriteBinaryList(Writer& out, std::span<const Item> list) {
  out.WriteInt(static_cast<int32_t>(list.size()));
  out.WriteRaw(list.data(), list.size_bytes());
}

}  // namespace

void Writer::WriteMarker() {
  if (binary_) WriteRaw("\0B", 2);
}

void Writer::WriteToken(std::string_view token) {
  if (token.empty() || std::any_of(token.begin(), token.end(), IsSpace)) {
    Fail("cannot write '{}' as a name: it must be one word", Printable(token));
  }
  WriteRaw(token);
  WriteRaw(" ");
}

void Writer::WriteInt(int32_t value) { WriteNumber(*this, value); }
void Writer::WriteUnsigned(uint32_t value) { WriteNumber(*this, value); }
void Writer::WriteFloat(float value) { WriteNumber(*this, value); }
void Writer::WriteDouble(double value) { WriteNumber(*this, value); }
void Writer::WriteBool(bool value) { WriteRaw(value ? "T " : "F ", binary_ ? 1 : 2); }

void Writer::WriteIntList(std::span<const int32_t> list) {
  if (binary_) return WriteBinaryList(*this, list);
  WriteRaw("[ ");
  for (const int32_t value : list) WriteInt(value);
  WriteRaw("]\n");
}

void Writer::WritePairList(std::span<const std::pair<int32_t, int32_t>> list) {
  if (binary_) return WriteBinaryList(*this, list);
  WriteRaw("[ ");
  for (const auto& [first, second] : list) {
    WriteNumber(*this, first, ',');
    WriteInt(second);
  }
  WriteRaw("]\n");
}

void Writer::EndLine() {
  if (!binary_) WriteRaw("\n");
}

}  // namespace doppio
