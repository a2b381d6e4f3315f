// Generated values come back as they were written, in both modes.

#include <bit>
#include <cmath>

#include "fuzz/targets/harness.h"
#include "nnet3/graph/descriptor.h"
#include "support/expect.h"
#include "support/graphs.h"
#include "train/example.h"
#include "wfst/fst-io.h"
#include "wfst/lattice-io.h"

namespace doppio::testing {
namespace {

constexpr int kTrials = 200;

// Binary keeps every bit of a number. Text keeps six or seven digits, so it gets numbers that have no more.
class Generator {
 public:
  Generator(int seed, bool binary) : random_(seed), binary_(binary) {}

  Random& random() { return random_; }
  int32_t Size() { return random_.Integer(0, 5); }
  int32_t Integer() { return static_cast<int32_t>(random_.Bits()) >> random_.Integer(0, 31); }

  float Real() {
    if (!binary_) return std::stof(fmt::format("{}e{}", random_.Integer(-999, 999), random_.Integer(-30, 30)));
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(random_.Bits()));
    return std::abs(value) < 1e37F ? value : 0;
  }

  template <typename Make>
  auto List(int32_t size, Make make) {
    std::vector<decltype(make())> list;
    while (std::ssize(list) < size) list.push_back(make());
    return list;
  }

  std::vector<int32_t> Integers() {
    return List(Size(), [&] { return Integer(); });
  }

  Matrix Dense(int32_t rows) {
    const int32_t cols = 1 + Size();
    return {rows, cols, List(rows * cols, [&] { return Real(); })};
  }

  GeneralMatrix AnyForm(int32_t rows) {
    if (random_.Chance(0.3)) return Dense(rows);
    if (binary_ && random_.Chance(0.5))
      return io::CompressedMatrix(Dense(rows), io::Compression{random_.Integer(1, 7)});
    io::SparseMatrix sparse(1000);
    for (; sparse.rows() < rows; sparse.EndRow()) {
      for (int32_t col = random_.Integer(0, 1500); col < 1000; col += random_.Integer(1, 600)) sparse.Add(col, Real());
    }
    return sparse;
  }

 private:
  Random random_;
  bool binary_;
};

// Through an archive of two entries, so that the end of a value is tested too.
template <typename Make, typename Same = std::equal_to<>>
void ExpectRoundTrips(Make make, Same same = {}) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const bool binary = trial % 2 == 0;
    Generator generator(trial, binary);
    const auto value = make(generator);
    const std::string bytes = BytesOf(value, binary);
    const auto values = ReadArchive<std::remove_const_t<decltype(value)>>(fmt::format("a {0}b {0}", bytes));
    ASSERT_TRUE(values.size() == 2 && same(values[0], value) && same(values[1], value))
        << "trial " << trial << ": " << ::testing::PrintToString(bytes);
  }
}

TEST(RoundTrips, OfNumbersAndLists) {
  ExpectRoundTrips([](Generator& g) { return g.Integer(); });
  ExpectRoundTrips([](Generator& g) { return g.Real(); });
  ExpectRoundTrips([](Generator& g) { return g.Integers(); });
  ExpectRoundTrips([](Generator& g) { return g.List(g.Size(), [&] { return g.Integers(); }); });
  ExpectRoundTrips([](Generator& g) { return g.List(g.Size(), [&] { return g.Real(); }); });
  ExpectRoundTrips([](Generator& g) {
    return g.List(g.Size(), [&] { return g.List(g.Size(), [&] { return std::pair{g.Integer(), g.Real()}; }); });
  });
}

TEST(RoundTrips, OfMatricesAndExamples) {
  ExpectRoundTrips([](Generator& g) { return g.AnyForm(1 + 3 * g.Size()); });
  ExpectRoundTrips([](Generator& g) {
    Index index;
    const auto next = [&] {  // Steps on both sides of the longest that fits a byte.
      if (g.random().Chance(0.1)) index = {g.Size(), g.Integer() / 8, g.Size()};
      index.t += g.random().Integer(-130, 130);
      return index;
    };
    return Example{g.List(1 + g.Size(), [&] {
      const int32_t rows = 1 + 4 * g.Size();
      return NnetIo{fmt::format("entry{}", g.Size()), g.List(rows, next), g.AnyForm(rows)};
    })};
  });
}

template <typename Weight>
bool SameGraph(const BasicFst<Weight>& a, const BasicFst<Weight>& b) {
  const auto same_arc = [](const auto& x, const auto& y) {
    return x.ilabel == y.ilabel && x.olabel == y.olabel && x.weight == y.weight && x.next == y.next;
  };
  const auto same_state = [&](const auto& x, const auto& y) {
    return x.final == y.final && std::equal(x.arcs.begin(), x.arcs.end(), y.arcs.begin(), y.arcs.end(), same_arc);
  };
  return a.start == b.start &&
         std::equal(a.states.begin(), a.states.end(), b.states.begin(), b.states.end(), same_state);
}

template <typename MakeWeight>
auto RandomGraph(Generator& g, int32_t outputs, MakeWeight weight) {
  const Fst shape = RandomFst(g.random(), {.states = 1 + g.Size(), .outputs = outputs, .cyclic = true});
  BasicFst<decltype(weight())> graph{g.random().Integer(0, shape.NumStates() - 1)};
  for (const Fst::State& state : shape.states) {
    const int32_t s = graph.AddState();
    if (state.is_final()) graph.states[s].final = weight();
    for (const Arc& arc : state.arcs) graph.AddArc(s, {arc.ilabel, arc.olabel, weight(), arc.next});
  }
  return graph;
}

TEST(RoundTrips, OfGraphsAndLattices) {
  ExpectRoundTrips([](Generator& g) { return RandomGraph(g, 3, [&] { return g.Real(); }); }, SameGraph<float>);
  ExpectRoundTrips(
      [](Generator& g) { return RandomGraph(g, 3, [&] {
                           return wfst::LatticeWeight{g.Real(), g.Real()};
                         }); },
      SameGraph<wfst::LatticeWeight>);
  ExpectRoundTrips(
      [](Generator& g) {
        return RandomGraph(g, 0, [&] { return wfst::CompactLatticeWeight{{g.Real(), g.Real()}, g.Integers()}; });
      },
      SameGraph<wfst::CompactLatticeWeight>);
}

// In the normal form of descriptor.h, which parsing leaves as it is.
std::string RandomPart(Random& random, int depth) {
  const auto map = [&] {
    const std::string name = random.Chance(0.5) ? "a.b" : "Scale(-0.25, c)";
    const std::string inner = random.Chance(0.5) ? name : fmt::format("Offset({}, {})", name, random.Integer(1, 9));
    return random.Chance(0.5) ? inner : fmt::format("Round({}, {})", inner, random.Integer(2, 4));
  };
  const int32_t kind = random.Integer(0, depth > 0 ? 6 : 3);
  if (kind == 0) return map();
  if (kind == 1) return fmt::format("Switch({}, {})", map(), map());
  if (kind == 2) return fmt::format("ReplaceIndex({}, t, {})", map(), random.Integer(-3, 3));
  if (kind == 3) return fmt::format("Const(1.5, {})", random.Integer(1, 9));
  if (kind == 4) return fmt::format("IfDefined({})", RandomPart(random, depth - 1));
  return fmt::format("{}({}, {})", kind == 5 ? "Sum" : "Failover", RandomPart(random, depth - 1),
                     RandomPart(random, depth - 1));
}

TEST(RoundTrips, OfDescriptors) {
  Random random(0);
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::string text = fmt::format("Append({}, {})", RandomPart(random, 3), RandomPart(random, 3));
    ASSERT_EQ(nnet3::ToString(nnet3::ParseDescriptor(text)), text);
  }
}

}  // namespace
}  // namespace doppio::testing
