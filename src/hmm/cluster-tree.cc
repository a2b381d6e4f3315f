#include "hmm/cluster-tree.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"

namespace doppio::hmm {
namespace {

using Entry = std::pair<const BiphoneState, FrameStats>;

class Clusterer {
 public:
  Clusterer(const PhoneSets& sets, const std::map<BiphoneState, FrameStats>& stats, const ClusterOptions& options)
      : options_(options) {
    FrameStats all;
    for (const Entry& entry : stats) all.Add(entry.second);
    if (all.count == 0) Fail("there are no frames to build a tree from");
    for (size_t i = 0; i < all.sums.size() / 2; ++i) floors_.push_back(0.05 * Variance(all, i) + 1e-10);
    for (const std::vector<int32_t>& phones : options.extra_questions) {
      Ask(0, phones);
      Ask(1, phones);
    }
    Ask(0, {0});
    AskAboutSimilarSets(sets, stats);
  }

  int32_t AddNode(std::vector<const Entry*> entries) {
    Node node{std::move(entries)};
    FrameStats total;
    for (const Entry* entry : node.entries) total.Add(entry->second);
    for (size_t q = 0; q < questions_.size() && total.count >= 2 * options_.min_frames; ++q) {
      FrameStats yes;
      for (const Entry* entry : node.entries) {
        if (questions_[q].Holds(*entry)) yes.Add(entry->second);
      }
      if (std::min(yes.count, total.count - yes.count) < options_.min_frames) continue;
      FrameStats no = total;
      no.Add(yes, -1);
      const double gain = LogLikelihood(yes) + LogLikelihood(no) - LogLikelihood(total);
      if (gain <= node.gain) continue;
      node.gain = gain;
      node.question = q;
    }
    nodes_.push_back(std::move(node));
    return static_cast<int32_t>(nodes_.size()) - 1;
  }

  void Grow() {
    for (auto leaves = std::ssize(nodes_); leaves < options_.num_pdfs; ++leaves) {
      const auto best =
          std::max_element(nodes_.begin(), nodes_.end(), [](const Node& a, const Node& b) { return a.gain < b.gain; }) -
          nodes_.begin();
      if (nodes_[best].gain == 0) return;
      nodes_[best].gain = 0;
      std::vector<const Entry*> yes;
      std::vector<const Entry*> no;
      for (const Entry* entry : nodes_[best].entries) {
        (questions_[nodes_[best].question].Holds(*entry) ? yes : no).push_back(entry);
      }
      const int32_t first_child = AddNode(std::move(yes));
      AddNode(std::move(no));
      nodes_[best].yes = first_child;
    }
  }

  int32_t CopyInto(Tree& tree, int32_t index) const {
    const Node& node = nodes_[index];
    if (node.yes < 0) return tree.AddLeaf(tree.NumPdfs());
    const int32_t yes = CopyInto(tree, node.yes);
    const int32_t no = CopyInto(tree, node.yes + 1);
    return tree.AddSplit(questions_[node.question].key, questions_[node.question].phones, yes, no);
  }

 private:
  struct Question {
    int32_t key;
    std::vector<int32_t> phones;  // Sorted.

    bool Holds(const Entry& entry) const {
      return std::binary_search(phones.begin(), phones.end(), key == 0 ? entry.first.left : entry.first.phone);
    }
  };
  struct Node {
    std::vector<const Entry*> entries;
    double gain = 0;  // Of the best question, until it is split.
    size_t question = 0;
    int32_t yes = -1;  // The other child follows it.
  };

  static double Variance(const FrameStats& stats, size_t i) {
    const double mean = stats.sums[i] / stats.count;
    return stats.sums[stats.sums.size() / 2 + i] / stats.count - mean * mean;
  }

  // Without the terms that every partition of the frames shares.
  double LogLikelihood(const FrameStats& stats) const {
    double sum = 0;
    for (size_t i = 0; i < floors_.size(); ++i) sum += std::log(std::max(Variance(stats, i), 0.0) + floors_[i]);
    return -0.5 * stats.count * sum;
  }

  void Ask(int32_t key, std::vector<int32_t> phones) {
    std::sort(phones.begin(), phones.end());
    if (!phones.empty()) questions_.push_back({key, std::move(phones)});
  }

  // Merges the two most similar groups until one is left. Every group on the way is a question.
  void AskAboutSimilarSets(const PhoneSets& sets, const std::map<BiphoneState, FrameStats>& stats) {
    std::map<int32_t, FrameStats> by_phone;
    for (const Entry& entry : stats) by_phone[entry.first.phone].Add(entry.second);
    std::vector<std::pair<std::vector<int32_t>, FrameStats>> groups;
    for (const std::vector<int32_t>& set : sets) {
      FrameStats total;
      for (const int32_t phone : set) total.Add(by_phone[phone]);
      if (total.count == 0) continue;
      groups.emplace_back(set, std::move(total));
      Ask(0, set);
    }
    while (groups.size() > 2) {
      // The rarest group joins its nearest, which keeps the groups balanced and the work quadratic.
      std::iter_swap(std::min_element(groups.begin(), groups.end(),
                                      [](const auto& a, const auto& b) { return a.second.count < b.second.count; }),
                     groups.end() - 1);
      const auto rarest = std::move(groups.back());
      groups.pop_back();
      size_t nearest = 0;
      double least = std::numeric_limits<double>::infinity();
      for (size_t i = 0; i < groups.size(); ++i) {
        FrameStats both = rarest.second;
        both.Add(groups[i].second);
        const double loss = LogLikelihood(groups[i].second) - LogLikelihood(both);
        if (loss >= least) continue;
        least = loss;
        nearest = i;
      }
      auto& [phones, total] = groups[nearest];
      phones.insert(phones.end(), rarest.first.begin(), rarest.first.end());
      total.Add(rarest.second);
      Ask(0, phones);
    }
  }

  const ClusterOptions& options_;
  DoubleVector floors_;  // Added to each variance.
  std::vector<Question> questions_;
  std::vector<Node> nodes_;
};

}  // namespace

void FrameStats::AddFrame(std::span<const float> frame) {
  sums.resize(2 * frame.size());
  count += 1;
  for (size_t i = 0; i < frame.size(); ++i) {
    sums[i] += frame[i];
    sums[frame.size() + i] += double{frame[i]} * frame[i];
  }
}

void FrameStats::Add(const FrameStats& other, double scale) {
  sums.resize(std::max(sums.size(), other.sums.size()));
  count += scale * other.count;
  for (size_t i = 0; i < other.sums.size(); ++i) sums[i] += scale * other.sums[i];
}

Tree ClusterBiphoneTree(const Topology& topology, const PhoneSets& sets,
                        const std::map<BiphoneState, FrameStats>& stats, const ClusterOptions& options) {
  Clusterer clusterer(sets, stats, options);
  std::vector<std::vector<int32_t>> roots;  // By set and pdf class.
  for (const std::vector<int32_t>& set : sets) {
    std::vector<std::vector<const Entry*>> by_class(topology.NumPdfClasses(set[0]));
    for (const Entry& entry : stats) {
      if (std::find(set.begin(), set.end(), entry.first.phone) == set.end()) continue;
      by_class.at(entry.first.pdf_class).push_back(&entry);
    }
    roots.emplace_back();
    for (std::vector<const Entry*>& entries : by_class) roots.back().push_back(clusterer.AddNode(std::move(entries)));
  }
  clusterer.Grow();

  Tree tree(2, 1);
  std::vector<int32_t> node_of_phone(topology.phones().back() + 1, Tree::kNoNode);
  for (size_t set = 0; set < sets.size(); ++set) {
    for (int32_t& root : roots[set]) root = clusterer.CopyInto(tree, root);
    const int32_t node = tree.AddTable(Tree::kPdfClassKey, roots[set]);
    for (const int32_t phone : sets[set]) node_of_phone[phone] = node;
  }
  tree.AddTable(1, std::move(node_of_phone));
  return tree;
}

}  // namespace doppio::hmm
