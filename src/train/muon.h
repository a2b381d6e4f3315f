// Muon (Jordan et al., 2024), which steps equally far along every singular direction of a layer's gradient:
//
//   v = 0.9 v + gradient,   U S V^T = gradient + 0.9 v,   step = length * sqrt(max(1, rows / cols)) * U V^T
//
// So a step changes each output by about `length`, for inputs of unit variance. The bias changes by as much.
#pragma once

#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/memory.h"
#include "nnet3/graph/nnet.h"

namespace doppio::train {

// By component, the shape of its weights if Muon suits it, and otherwise an empty one. It suits the affine family,
// except for the layers that give an output, whose rare classes would move as far as the common ones.
std::vector<Shape> ShapesForMuon(const Nnet& nnet);

// Replaces the singular values of a matrix, whose norm must be at most 1, by numbers from 0.68 to 1.21. Those under
// 0.002 stay below that range.
void Orthogonalize(CuSubMatrix matrix, Arena& scratch);

// For one component, whose parameters are its weights and then any bias.
class Muon {
 public:
  Muon(Shape weights, size_t parameters) : shape_(weights), velocity_(parameters) {}

  // In place. The host does not wait for the device. A gradient that is not finite gives a step that is not.
  void MakeStep(float length, CuSubVector gradient, Arena& scratch);

  void Forget();

 private:
  Shape shape_;
  CuVector velocity_;
};

}  // namespace doppio::train
