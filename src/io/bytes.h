// Objects in their binary form, in memory.
#pragma once

#include <string>

#include "base/byte-reader.h"
#include "base/function-ref.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio::io {

inline std::string Encode(FunctionRef<void(Writer&)> write) {
  StringSink sink;
  Writer out(sink, true);
  write(out);
  return sink.bytes();
}

// `name` is for messages.
inline void Decode(std::string bytes, const std::string& name, FunctionRef<void(Reader&)> read) {
  ByteReader source(OpenString(std::move(bytes)), name);
  Reader in(source, true);
  read(in);
}

}  // namespace doppio::io
