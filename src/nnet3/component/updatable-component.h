#pragma once

#include <span>
#include <vector>

#include "nnet3/component/component.h"
#include "nnet3/component/fields.h"
#include "nnet3/component/natural-gradient.h"

namespace doppio {

struct LearningOptions {
  float learning_rate = 0.001F;  // The effective rate, with the factor in it.
  float learning_rate_factor = 1;
  float max_change = 0;
  float l2_regularize = 0;
  bool is_gradient = false;

  void Declare(Fields& f);
};

// The rows of one node that runs the component, over all steps of a recurrence.
struct ComponentUse {
  Spliced in;
  ConstCuSubMatrix out_deriv;  // Empty for rows that only natural gradient sees, as if with derivative 0.
  RowMask mask;
};

// Without padding.
int64_t CountRows(std::span<const ComponentUse> uses);

// Where a component's gradient goes.
struct Gradient {
  CuSubVector sum;  // Laid out as the parameters.
  float scale = 1;
  std::vector<Preconditioner> preconditioners;  // None for the plain gradient.
  bool frozen = false;

  // The executor sets these two, for the types that gather statistics along with their gradient.
  std::span<Statistic> stats = {};  // The component's own in training; otherwise none.
  bool repairs = false;             // This step's toss of the self-repair coin.

  bool being_summed = false;  // Over all ranks.
};

// A component with trainable parameters, which it keeps in one vector. The parameter gradient is a call apart from
// Backprop, because natural gradient must see all the rows of a minibatch at once.
class UpdatableComponent : public Component {
 public:
  UpdatableComponent(const LearningOptions& learning, const Vector& parameters)
      : learning_(learning), parameters_(parameters) {}

  LearningOptions& learning() { return learning_; }
  const LearningOptions& learning() const { return learning_; }
  CuSubVector parameters() { return borrowed_.empty() ? parameters_.View() : borrowed_; }
  ConstCuSubVector parameters() const { return borrowed_.empty() ? parameters_.View() : borrowed_; }

  // Stores the rate times the component's factor.
  virtual void SetLearningRate(float rate) { learning_.learning_rate = rate * learning_.learning_rate_factor; }

  // For a part of another component: from now on, and in any clone, the parameters are these.
  void Borrow(CuSubVector parameters) {
    borrowed_ = parameters;
    parameters_ = {};
  }

  using Component::stats;

  // For natural gradient. By default there are none, and there must be none if learning().is_gradient.
  virtual std::vector<Preconditioner> MakePreconditioners() const { return {}; }

  // gradient.sum += gradient.scale * the (preconditioned) gradient. A GPU runs this for all components side by side, so
  // it must write no memory that another component uses.
  virtual void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const = 0;

  // Whether Constrain does anything.
  virtual bool IsConstrained() const { return false; }
  virtual void Constrain(Arena& /*scratch*/) {}

  // Kaldi computes some types on an even grid of frames, and natural gradient then sees the rows that fill the holes.
  virtual bool PreconditionsOnEvenGrid() const { return false; }

  void Scale(float scale) override;
  void Add(float scale, const Component& other) override;
  bool IsFinite() const override;

 private:
  LearningOptions learning_;
  CuVector parameters_;
  CuSubVector borrowed_;
};

}  // namespace doppio
