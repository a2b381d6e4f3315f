// Objects that pass between ranks, in their binary form.
#pragma once

#include <string>
#include <type_traits>

#include "cluster/ranks.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio {

std::string Encode(FunctionRef<void(Writer&)> write);
void Decode(const std::string& bytes, FunctionRef<void(Reader&)> read);

// Every rank writes its part, and then reads the parts of all, in the order of the ranks.
void ExchangeParts(FunctionRef<void(Writer&)> write, FunctionRef<void(int32_t rank, Reader&)> read);

// Only the first rank makes the object, and all get it.
template <typename Make, typename T = std::invoke_result_t<Make>>
T FromFirstRank(const Make& make) {
  if (World().size() == 1) return make();
  T object{};
  Decode(World().Lead([&] { return Encode([&](Writer& out) { Write(out, make()); }); }),
         [&](Reader& in) { Read(in, object); });
  return object;
}

}  // namespace doppio
