// The shape of each phone's HMM, as in lang/topo.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "io/reader.h"
#include "io/writer.h"

namespace doppio::hmm {

inline constexpr int32_t kNoPdfClass = -1;

struct HmmState {
  int32_t forward_class = kNoPdfClass;
  int32_t self_loop_class = kNoPdfClass;
  std::vector<std::pair<int32_t, float>> transitions;  // Destination and probability.

  bool emits() const { return forward_class != kNoPdfClass; }
  bool operator==(const HmmState&) const = default;
};

// State 0 is the start. The last state is final: it emits nothing and has no transitions.
using Hmm = std::vector<HmmState>;

class Topology {
 public:
  static constexpr int32_t kMaxPhone = 1 << 20;

  // One emitting state: pdf class 0 on a phone's first frame and class 1 on the others, each with probability 0.5.
  static Topology Chain(const std::vector<int32_t>& phones);

  // Gives these phones this HMM, after checking both.
  void Add(const std::vector<int32_t>& phones, Hmm hmm);

  const std::vector<int32_t>& phones() const { return phones_; }  // Sorted.
  bool Has(int32_t phone) const;
  const Hmm& HmmOf(int32_t phone) const;  // An unknown phone is an Error.
  int32_t NumPdfClasses(int32_t phone) const;

  // Whether every state emits the same class on its self-loop as on leaving. Chain topologies are not plain.
  bool IsPlain() const;

  bool operator==(const Topology&) const = default;

  friend void Write(Writer& out, const Topology& topology);

 private:
  std::vector<int32_t> PhonesOf(int32_t entry) const;

  std::vector<int32_t> phones_;
  std::vector<int32_t> entry_of_phone_;  // -1 where there is none.
  std::vector<Hmm> entries_;
};

void Read(Reader& in, Topology& topology);
void Write(Writer& out, const Topology& topology);

}  // namespace doppio::hmm
