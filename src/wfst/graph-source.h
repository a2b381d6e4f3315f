// Opens the graphs that are searched, without turning the large ones into an Fst.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wfst/arc-source.h"
#include "wfst/symbol-table.h"

namespace doppio::wfst {

using SharedSource = std::shared_ptr<const ArcSource>;

SharedSource SourceOf(Fst fst);
Fst ToFst(const ArcSource& source);

// Gives the state's arcs and returns its final cost. Damage is an Error.
float ReadState(const ArcSource& source, int32_t state, std::vector<Arc>& arcs);

// For each label up to the highest, whether an arc puts it out.
std::vector<bool> OutputLabels(const ArcSource& source);

struct OpenedGraph {
  SharedSource source;
  SymbolTable output_symbols;  // Empty unless the file has them.
  std::string trailer;         // The first bytes that follow the graph in its file.
  bool mapped = false;
};

// A file of type const is mapped into memory from this size on. Reading a smaller one is quick, and checks all of it.
inline constexpr int64_t kLeastMappedBytes = int64_t{16} << 20;

// Takes the types of ReadFst, and olabel_lookahead and ngram. The path is taken literally.
OpenedGraph OpenGraph(const std::string& path, int64_t least_mapped_bytes = kLeastMappedBytes);

}  // namespace doppio::wfst
