// Objects that pass between ranks, in their binary form.
#pragma once

#include <string>
#include <type_traits>

#include "cluster/ranks.h"
#include "io/bytes.h"

namespace doppio::cluster {

// Every rank writes its part, and then reads the parts of all, in the order of the ranks.
inline void ExchangeParts(FunctionRef<void(Writer&)> write, FunctionRef<void(int32_t rank, Reader&)> read) {
  CurrentRanks().Exchange(io::Encode(write), [&](int32_t rank, const std::string& bytes) {
    io::Decode(bytes, "a message from another rank", [&](Reader& in) { read(rank, in); });
  });
}

// Only the first rank makes the object, and all get it.
template <typename Make, typename T = std::invoke_result_t<Make>>
T FromFirstRank(const Make& make) {
  if (CurrentRanks().size() == 1) return make();
  T object{};
  io::Decode(CurrentRanks().Lead([&] { return io::Encode([&](Writer& out) { Write(out, make()); }); }),
             "a message from the first rank", [&](Reader& in) { Read(in, object); });
  return object;
}

}  // namespace doppio::cluster
