#include "cluster/messages.h"

#include "base/byte-reader.h"

namespace doppio {

std::string Encode(FunctionRef<void(Writer&)> write) {
  StringSink sink;
  Writer out(sink, true);
  write(out);
  return sink.bytes();
}

void Decode(const std::string& bytes, FunctionRef<void(Reader&)> read) {
  ByteReader source(OpenString(bytes), "a message from another rank");
  Reader in(source, true);
  read(in);
}

void ExchangeParts(FunctionRef<void(Writer&)> write, FunctionRef<void(int32_t, Reader&)> read) {
  World().Exchange(Encode(write),
                   [&](int32_t rank, const std::string& bytes) { Decode(bytes, [&](Reader& in) { read(rank, in); }); });
}

}  // namespace doppio
