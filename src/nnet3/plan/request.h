#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace doppio::nnet3 {

// Seconds by (kind of command, node or component).
using Profile = std::map<std::pair<std::string, std::string>, double>;

// The shape of a computation. All sequences of a minibatch share it, so their number is no part of it.
struct Request {
  struct Io {
    std::string name;
    std::vector<int32_t> times;  // Ascending.
    bool deriv = false;          // For an output, that a derivative is supplied; for an input, that one is wanted.

    bool operator==(const Io&) const = default;
  };

  std::vector<Io> inputs;
  std::vector<Io> outputs;
  bool gradient = false;  // Of the components whose learning rate is not 0.

  // Outside these times, derivatives count as zero at every node but those between two reversals.
  int32_t min_deriv_time = std::numeric_limits<int32_t>::min();
  int32_t max_deriv_time = std::numeric_limits<int32_t>::max();

  bool unequal_lengths = false;  // Whether some sequences may end early.
  bool fuse = true;

  // If the workspace would take more bytes, some values are computed again in the backward pass. Results are the same.
  int64_t recompute_above = int64_t{256} << 20;

  // Puts all gradients at the end of the backward pass, where a GPU runs them side by side. It keeps the derivatives
  // for longer, so it gives way to the limit above.
  bool gradients_last = false;

  bool operator==(const Request&) const = default;
};

// Where one sequence ends. Its later frames are padding, which has no effect on anything.
struct SequenceEnd {
  int32_t last_input = 0;
  int32_t last_output = 0;

  auto operator<=>(const SequenceEnd&) const = default;  // NOLINT(modernize-use-nullptr)
};

// first, first + step, ...
inline std::vector<int32_t> Times(int32_t first, int32_t count, int32_t step = 1) {
  std::vector<int32_t> times(count);
  for (int32_t i = 0; i < count; ++i) times[i] = first + i * step;
  return times;
}

}  // namespace doppio::nnet3
