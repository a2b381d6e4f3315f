// Numbers the transitions of every HMM state that a tree can tell apart. These transition-ids, from 1, are the input
// labels of graphs and the elements of alignments.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hmm/topology.h"
#include "hmm/tree.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio::hmm {

// An emitting HMM state of a phone, with the pdfs that it has in some context.
struct TransitionState {
  int32_t phone = 0;
  int32_t hmm_state = 0;
  int32_t forward_pdf = 0;
  int32_t self_loop_pdf = 0;

  auto operator<=>(const TransitionState&) const = default;  // NOLINT(modernize-use-nullptr)
};

// What the costs of a graph's transitions are multiplied by. Chain models decode with 1 and 1, others with 1 and 0.1.
struct TransitionScales {
  float transition = 1;  // For the choice among the ways out of a state.
  float self_loop = 1;   // For the choice between staying and leaving.
};

class TransitionModel {
 public:
  TransitionModel() = default;

  // Has every state that the tree can give, with the topology's probabilities.
  TransitionModel(const Tree& tree, const Topology& topology);

  // The states must be sorted.
  TransitionModel(Topology topology, std::vector<TransitionState> states);

  const Topology& topology() const { return topology_; }
  const std::vector<TransitionState>& states() const { return states_; }
  int32_t NumPdfs() const { return num_pdfs_; }
  int32_t NumTransitionIds() const { return static_cast<int32_t>(pdf_of_id_.size()) - 1; }

  // The index in states(). It is an Error, which blames the tree, if there is none.
  int32_t FindState(const TransitionState& state) const;

  // The id of a state's transition, which is counted from 0 in the topology's order.
  int32_t TransitionId(int32_t state_index, int32_t transition) const { return first_id_[state_index] + transition; }
  int32_t SelfLoopId(int32_t state_index) const { return self_loop_id_[state_index]; }  // 0 if it has none.

  // It is an Error, which blames another model, if the id is not in 1..NumTransitionIds(). The functions below do not
  // check.
  void CheckId(int32_t id) const;
  void CheckIds(std::span<const int32_t> ids) const;

  int32_t StateIndex(int32_t id) const { return state_of_id_[id]; }
  const TransitionState& State(int32_t id) const { return states_[StateIndex(id)]; }
  int32_t Phone(int32_t id) const { return State(id).phone; }
  int32_t Pdf(int32_t id) const { return pdf_of_id_[id]; }
  bool IsSelfLoop(int32_t id) const { return SelfLoopId(StateIndex(id)) == id; }
  bool LeavesPhone(int32_t id) const;
  float LogProb(int32_t id) const { return log_probs_[id]; }

  // With q the probability of the state's self-loop, a the transition scale and b the self-loop scale: -b ln q for
  // that loop, and -a ln(p / (1 - q)) - b ln(1 - q) for a transition of probability p.
  float Cost(int32_t id, TransitionScales scales) const;

  // Both are indexed by id, so element 0 is unused.
  const std::vector<int32_t>& pdf_of_id() const { return pdf_of_id_; }
  const Vector& log_probs() const { return log_probs_; }
  void SetLogProbs(Vector log_probs);

  bool operator==(const TransitionModel&) const = default;

 private:
  Topology topology_;
  std::vector<TransitionState> states_;
  std::vector<int32_t> first_id_;
  std::vector<int32_t> self_loop_id_;
  std::vector<int32_t> state_of_id_{-1};
  std::vector<int32_t> pdf_of_id_{-1};
  Vector log_probs_{0};
  int32_t num_pdfs_ = 0;
};

void Read(Reader& in, TransitionModel& model);
void Write(Writer& out, const TransitionModel& model);

// The transition model at the head of a file, which may be a whole acoustic model of any kind.
TransitionModel ReadTransitionModel(const std::string& rxfilename);

}  // namespace doppio::hmm
