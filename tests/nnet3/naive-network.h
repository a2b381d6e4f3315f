// Random networks, and an interpreter that evaluates them one (n, t, x) at a time, in double precision. It works on the
// descriptors as they were generated, not in normal form, and shares no code with the planner.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "io/matrix.h"

namespace doppio::testing {

struct NaiveExpression {
  std::string op;  // "" for a node, else a descriptor's name; ReplaceIndex is "t" or "x".
  int32_t node = 0;
  int32_t number = 0;
  int32_t x_offset = 0;
  std::vector<NaiveExpression> args = {};
};

struct NaiveNode {
  std::string type;  // "input", "output", or a component's. All have the network's dimension.
  std::vector<NaiveExpression> parts = {};
  std::vector<int32_t> offsets = {0};
  int32_t component = 0;  // The node that defines it.
};

struct NaiveNetwork {
  int32_t dim = 0;
  std::vector<NaiveNode> nodes;  // The input first, and the output last.

  // With `any_lengths`, only of descriptors that work on sequences of unequal lengths.
  static NaiveNetwork Generate(int32_t seed, bool any_lengths);

  std::string Config() const;
};

class NaiveInterpreter {
 public:
  // Sequence n has the input frames first_t ... last_inputs[n], in the time-major rows of `input`.
  NaiveInterpreter(const NaiveNetwork& network, DoubleVector parameters, DoubleMatrix input, int32_t first_t,
                   std::vector<int32_t> last_inputs);

  bool Computable(int32_t node, int32_t n, int32_t t, int32_t x);

  // In time-major rows, with zeros after each sequence's last output.
  DoubleMatrix Output(const std::vector<int32_t>& times, const std::vector<int32_t>& last_outputs);

  // After Output: the times at which a node was needed at x = 0, in any sequence.
  std::vector<int32_t> Needed(int32_t node) const;

 private:
  using Key = std::tuple<int32_t, int32_t, int32_t, int32_t>;  // node, x, t, n
  struct Term {
    Key source;  // Node -1 is the constant 1.
    double scale;
  };

  bool Collect(const NaiveExpression& e, int32_t n, int32_t t, int32_t x, double scale, std::vector<Term>* terms);
  void Need(const Key& key);
  DoubleVector Input(const Key& key);
  const DoubleVector& Value(const Key& key);
  void Normalize(int32_t node, int32_t x);

  const NaiveNetwork& network_;
  DoubleVector parameters_;
  std::map<int32_t, size_t> parameter_starts_;
  DoubleMatrix input_;
  int32_t first_t_;
  std::vector<int32_t> last_inputs_;
  std::map<Key, bool> computable_;
  std::set<Key> needed_;
  std::map<Key, DoubleVector> values_;
};

}  // namespace doppio::testing
