// A transducer that is read a state at a time, wherever it is kept. This header also compiles as C++17.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "wfst/fst.h"

namespace doppio::wfst {

// The labels from `begin` up to `end`.
struct LabelInterval {
  int32_t begin;
  int32_t end;
};

// The output labels that can come next from a state, as ascending intervals.
struct Reach {
  const LabelInterval* intervals = nullptr;
  int32_t count = 0;
  bool final = false;  // Whether a path can end without another label.
};

// Several threads may read it at once.
class ArcSource {
 public:
  virtual ~ArcSource() = default;

  virtual int32_t Start() const = 0;
  virtual int32_t NumStates() const = 0;
  virtual float Final(int32_t state) const = 0;

  // They are as the file has them; ReadState checks them.
  virtual void GetArcs(int32_t state, std::vector<Arc>& arcs) const = 0;

  // True for OpenFst's type olabel_lookahead.
  virtual bool KnowsReach() const { return false; }
  virtual Reach ReachOf(int32_t /*state*/) const { return {}; }

  std::string name = "the graph";  // For messages.
};

using SymbolList = std::vector<std::pair<int64_t, std::string>>;

// In the module libdoppio-lookahead.so: reads a file of type olabel_lookahead or ngram, and its output symbols. It
// returns null, or throws a standard exception, if the file is damaged.
extern "C" ArcSource* DoppioReadWithOpenFst(const char* path, SymbolList* output_symbols);

}  // namespace doppio::wfst
