#pragma once

#include <cstdint>
#include <string>

#include "cudamatrix/lf-mmi.h"
#include "wfst/fst.h"

namespace doppio::chain {

// den.fst on the device, as the forward-backward kernel takes it.
class DenominatorGraph {
 public:
  // It is an Error if the FST is no denominator graph.
  explicit DenominatorGraph(const Fst& den_fst);

  // The highest pdf plus one. The tree may have more, if the language model never uses them.
  int32_t NumPdfs() const { return num_pdfs_; }

  // Whether some complete path of a supervision graph is also a path here, from any state to any state.
  bool SharesPathWith(const Fst& supervision) const;

  DenominatorView View() const { return on_device_.View(); }

 private:
  Fst fst_;
  int32_t num_pdfs_ = 0;
  CuDenominator on_device_;
};

DenominatorGraph ReadDenominatorGraph(const std::string& rxfilename);

}  // namespace doppio::chain
