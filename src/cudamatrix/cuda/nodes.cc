#include "cudamatrix/cuda/nodes.h"

#include <algorithm>

namespace doppio::cuda {
namespace {

using Nodes = std::span<const Node>;

bool IsLibraryCall(const Node& node) { return node.kernel.function == nullptr; }
bool IsSame(const Node& a, const Node& b) { return a.kernel.function == b.kernel.function; }

void AppendUnion(Nodes a, Nodes b, std::vector<Node>& out) {
  constexpr size_t kMostPairs = size_t{1} << 22;
  size_t i = 0;
  size_t j = 0;
  if (a.size() * b.size() <= kMostPairs) {
    const size_t width = b.size() + 1;
    std::vector<uint16_t> table((a.size() + 1) * width);
    const auto shared = [&](size_t from_a, size_t from_b) -> uint16_t& { return table[from_a * width + from_b]; };
    for (size_t x = a.size(); x-- > 0;) {
      for (size_t y = b.size(); y-- > 0;)
        shared(x, y) = IsSame(a[x], b[y]) ? shared(x + 1, y + 1) + 1 : std::max(shared(x + 1, y), shared(x, y + 1));
    }
    while (i < a.size() && j < b.size()) {
      const bool same = IsSame(a[i], b[j]);
      out.push_back(same || shared(i + 1, j) >= shared(i, j + 1) ? a[i++] : b[j++]);
      j += same ? 1 : 0;
    }
  }
  for (const Nodes rest : {a.subspan(i), b.subspan(j)}) out.insert(out.end(), rest.begin(), rest.end());
}

}  // namespace

std::vector<size_t> PlacesOf(Nodes part, Nodes all) {
  std::vector<size_t> places;
  for (size_t i = 0; i < all.size() && places.size() < part.size(); ++i) {
    if (IsSame(all[i], part[places.size()])) {
      places.push_back(i);
    } else if (IsLibraryCall(all[i])) {
      break;
    }
  }
  return places;
}

// The runs between library calls are joined one by one.
std::vector<Node> Union(Nodes a, Nodes b) {
  std::vector<Node> out;
  while (true) {
    const size_t i = std::find_if(a.begin(), a.end(), IsLibraryCall) - a.begin();
    const size_t j = std::find_if(b.begin(), b.end(), IsLibraryCall) - b.begin();
    AppendUnion(a.first(i), b.first(j), out);
    if (j == b.size()) return out;
    out.push_back(b[j]);
    a = a.subspan(std::min(i + 1, a.size()));
    b = b.subspan(j + 1);
  }
}

}  // namespace doppio::cuda
