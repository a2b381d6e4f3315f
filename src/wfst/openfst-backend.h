// What the module libdoppio-openfst.so offers to algorithms.cc. It is C++17.
#pragma once

#include <memory>
#include <optional>

#include "wfst/fst.h"

namespace doppio::wfst {

// An empty result means that OpenFst reported a fault.
class OpenFstBackend {
 public:
  using Operand = std::shared_ptr<const void>;

  virtual ~OpenFstBackend() = default;

  // The arcs must be sorted on the side that will be matched.
  virtual Operand Prepare(const Fst& sorted) const = 0;
  virtual std::optional<Fst> Compose(const Operand& left, const Operand& right) const = 0;

  virtual std::optional<Fst> RemoveEpsilons(const Fst& graph, Semiring semiring) const = 0;
  virtual std::optional<Fst> Minimize(Fst deterministic) const = 0;
  virtual std::optional<Fst> Push(const Fst& graph, bool remove_total) const = 0;
};

extern "C" const OpenFstBackend* DoppioOpenFstBackend();

}  // namespace doppio::wfst
