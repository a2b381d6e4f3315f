// A transducer that is read a state at a time, wherever it is kept. This header also compiles as C++17.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wfst/fst.h"

namespace doppio::wfst {

// The labels from `begin` up to `end`.
struct LabelInterval {
  int32_t begin;
  int32_t end;
};

// For each state, the output labels that can come next from it. States with the same labels share a set.
struct ReachTable {
  struct Set {
    int32_t first;  // Of its intervals, which ascend.
    int32_t count;
    bool final;  // Whether a path can end without another label.
  };

  std::vector<int32_t> set_of_state;
  std::vector<Set> sets;
  std::vector<LabelInterval> intervals;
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

  // In an n-gram graph, where an arc leads is slow to find and seldom needed. Such a graph gives its arcs without that,
  // by label, and returns true.
  virtual bool GetArcsWithoutTargets(int32_t /*state*/, std::vector<Arc>& /*arcs*/) const { return false; }
  virtual Arc ArcAt(int32_t /*state*/, size_t /*arc*/) const { return {}; }

  ReachTable reach;                // Empty unless the graph is of OpenFst's type olabel_lookahead.
  std::string name = "the graph";  // For messages.
};

// In the module libdoppio-lookahead.so: reads a file of type olabel_lookahead or ngram, whose symbol tables end at the
// byte `body`. It returns null, or throws a standard exception, if the file is damaged.
extern "C" ArcSource* DoppioReadWithOpenFst(const char* path, uint64_t body);

}  // namespace doppio::wfst
