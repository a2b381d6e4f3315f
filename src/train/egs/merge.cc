#include "train/egs/merge.h"

#include <algorithm>

#include "base/error.h"

namespace doppio::train {
namespace {

// The distance in t between the rows, or 0 unless there are several, evenly spaced and with x = 0.
int64_t EvenStep(std::span<const Index> indexes) {
  if (indexes.size() < 2) return 0;
  const int64_t step = int64_t{indexes[1].t} - indexes[0].t;
  for (int64_t i = 0; i < std::ssize(indexes); ++i) {
    if (indexes[i].t != indexes[0].t + i * step || indexes[i].x != 0) return 0;
  }
  return step;
}

}  // namespace

void ExampleStructure::Add(std::string_view name, std::span<const Index> indexes, int32_t dim) {
  if (std::any_of(indexes.begin(), indexes.end(), [](const Index& index) { return index.n != 0; })) {
    Fail("it is a minibatch already, and cannot be merged again");
  }
  size = std::max(size, static_cast<int32_t>(indexes.size()));
  std::string own = fmt::format("{} {} {} ", name, dim, indexes.size());
  own.append(reinterpret_cast<const char*>(indexes.data()), indexes.size_bytes());
  signature += own;
  const int64_t step = EvenStep(indexes);
  open_signature += step > 0 ? fmt::format("{} {} from {} by {} ", name, dim, indexes[0].t, step) : own;
}

void ExampleStructure::Widen(float max_padding) {
  int32_t largest = 1;
  while (largest < size) largest = static_cast<int32_t>(std::min((largest + 1.0) / (1.0 - max_padding), 1e9));
  size = largest;
  signature = fmt::format("{} {}", size, open_signature);
}

void ExampleStructure::Add(std::span<const NnetIo> list) {
  for (const NnetIo& io : list) Add(io.name, io.indexes, io.features.cols());
}

std::vector<NnetIo> MergeIo(std::span<const std::vector<NnetIo>* const> members, bool compress) {
  std::vector<NnetIo> merged;
  for (const NnetIo& model : *members.front()) {
    const size_t position = merged.size();
    NnetIo& io = merged.emplace_back(NnetIo{model.name});
    io.indexes.reserve(members.size() * model.indexes.size());
    std::vector<const GeneralMatrix*> parts;
    for (const std::vector<NnetIo>* member : members) {
      const NnetIo& part = member->at(position);
      for (const Index& index : part.indexes)
        io.indexes.push_back({static_cast<int32_t>(parts.size()), index.t, index.x});
      parts.push_back(&part.features);
    }
    io.features = StackRows(parts);
    if (compress) WithContext("entry", io.name, [&] { io.features.Compress(); });
  }
  std::sort(merged.begin(), merged.end(), [](const NnetIo& a, const NnetIo& b) { return a.name < b.name; });
  return merged;
}

ExampleStructure StructureOf(const Example& example) {
  ExampleStructure structure;
  structure.Add(example.io);
  return structure;
}

Example Merge(std::span<const Example> members, bool compress) {
  std::vector<const std::vector<NnetIo>*> lists;
  for (const Example& member : members) lists.push_back(&member.io);
  return {MergeIo(lists, compress)};
}

}  // namespace doppio::train
