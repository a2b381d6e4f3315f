// Config lines of recurrent layers. Each reads a descriptor of kRecurrentDim, and ends in a node of that dimension with
// the layer's name.
#pragma once

#include <cstdint>
#include <string>

namespace doppio::testing {

inline constexpr int32_t kRecurrentDim = 20;

struct RecurrentLayer {
  std::string name;
  std::string input;
  int32_t delay = -1;
  std::string cell_keys = {};  // For the nonlinearity.
  std::string clip_keys = {};  // For the component that limits the derivative.
  bool dropout = false;        // In an LSTMP, at proportion 0.
  int32_t cells = 35;          // Of an LSTMP.

  std::string Lstmp() const;
  std::string ElementaryLstm() const;
  std::string Gru(bool projected) const;
  std::string OutputGru() const;

  // Reversal, Lstmp() and reversal.
  std::string ReversedLstmp() const;
};

// input -> "front", with a frame of context on each side -> the layers -> `last` -> 30 log-probabilities.
std::string RecurrentNetwork(const std::string& layers, const std::string& last, int32_t last_dim = kRecurrentDim);

// An LSTMP in each direction. The backward one has reversals, or a positive offset.
std::string BlstmpNetwork(bool reversals, int32_t delay = 1);

}  // namespace doppio::testing
