// A value as it stands in a file or after its key in an archive, with the binary marker if its type has one.
#pragma once

#include <string>
#include <utility>

#include "io/table-values.h"

namespace doppio::testing {

template <typename T>
std::string BytesOf(const T& value, bool binary) {
  StringSink sink;
  Writer out(sink, binary);
  io::TableFormat<T>::WriteEntry(out, value);
  return sink.bytes();
}

template <typename T>
T FromBytes(std::string bytes) {
  ByteReader reader(OpenString(std::move(bytes)), "bytes");
  T value{};
  io::TableFormat<T>::ReadEntry(reader, value);
  return value;
}

}  // namespace doppio::testing
