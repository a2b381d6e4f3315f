#include "hmm/cluster-tree.h"

#include "base/random.h"
#include "hmm/transition-model.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

// Phones 1 and 2 sound alike, as do 3 and 4. Only the first frame of phone 5 depends on which kind came before.
TEST(ClusterTree, FindsThePlantedDependence) {
  const hmm::Topology topology = hmm::Topology::Chain({1, 2, 3, 4, 5, 6});
  std::map<hmm::BiphoneState, hmm::FrameStats> stats;
  Random random(1);
  for (int32_t left = 1; left <= 4; ++left) {
    for (int32_t phone = 1; phone <= 5; ++phone) {
      for (int32_t i = 0; i < 200; ++i) {
        const int32_t pdf_class = i % 2;
        const int32_t kind = (phone + 1) / 2;
        const float shift = phone == 5 && pdf_class == 0 && left > 2 ? 4 : 0;
        stats[{left, phone, pdf_class}].AddFrame(Vector{5.0F * kind + random.Gaussian(), shift + random.Gaussian()});
      }
    }
  }
  const hmm::PhoneSets sets{{1}, {2}, {3}, {4}, {5}, {6}};
  const hmm::Tree tree = hmm::ClusterBiphoneTree(topology, sets, stats, {.num_pdfs = 13});
  const auto pdf = [&](int32_t left, int32_t phone) { return tree.Pdf(std::array{left, phone}, 0).value(); };
  EXPECT_EQ(hmm::TransitionModel(tree, topology).NumPdfs(), 13);
  EXPECT_EQ(pdf(1, 5), pdf(2, 5));
  EXPECT_EQ(pdf(3, 5), pdf(4, 5));
  EXPECT_NE(pdf(1, 5), pdf(3, 5));
  EXPECT_EQ(pdf(0, 6), pdf(5, 6));  // It was never seen.
  EXPECT_EQ(hmm::ClusterBiphoneTree(topology, sets, stats, {.num_pdfs = 99, .min_frames = 201}).NumPdfs(), 12);
}

}  // namespace
}  // namespace doppio::testing
