#include "hmm/flat-start-tree.h"

#include "base/error.h"

namespace doppio::hmm {
namespace {

// For each phone its set, counted from 1; 0 stays 0.
std::map<int32_t, int32_t> NumberSets(const Topology& topology, const PhoneSets& sets) {
  std::map<int32_t, int32_t> set_of_phone{{0, 0}};
  for (int32_t set = 0; set < std::ssize(sets); ++set) {
    if (sets[set].empty()) Fail("phone set {} is empty", set + 1);
    for (const int32_t phone : sets[set]) {
      if (topology.NumPdfClasses(phone) != topology.NumPdfClasses(sets[set][0])) {
        Fail("phones {} and {} are in one set, but differ in their number of pdf classes", sets[set][0], phone);
      }
      if (!set_of_phone.emplace(phone, set + 1).second) Fail("phone {} is in two sets", phone);
    }
  }
  for (const int32_t phone : topology.phones()) {
    if (!set_of_phone.contains(phone)) Fail("phone {} is in the topology, but in no phone set", phone);
  }
  return set_of_phone;
}

// A node that gives each pdf class a new pdf.
int32_t AddNewPdfs(Tree& tree, int32_t classes) {
  std::vector<int32_t> leaves(classes);
  for (int32_t& leaf : leaves) leaf = tree.AddLeaf(tree.NumPdfs());
  return tree.AddTable(Tree::kPdfClassKey, std::move(leaves));
}

// Completes a tree with a question about the central phone. make_node(set, classes) gives the node for a set.
template <typename MakeNode>
void AddRoot(Tree& tree, const Topology& topology, const PhoneSets& sets, MakeNode make_node) {
  std::vector<int32_t> node_of_phone(topology.phones().back() + 1, Tree::kNoNode);
  for (int32_t set = 0; set < std::ssize(sets); ++set) {
    const int32_t node = make_node(set + 1, topology.NumPdfClasses(sets[set][0]));
    for (const int32_t phone : sets[set]) node_of_phone[phone] = node;
  }
  tree.AddTable(tree.central_position(), std::move(node_of_phone));
}

}  // namespace

Tree MakeMonophoneTree(const Topology& topology, const PhoneSets& sets) {
  NumberSets(topology, sets);
  Tree tree(1, 0);
  AddRoot(tree, topology, sets, [&](int32_t /*set*/, int32_t classes) { return AddNewPdfs(tree, classes); });
  return tree;
}

Tree MakeFullBiphoneTree(const Topology& topology, const PhoneSets& sets) {
  const auto set_of_phone = NumberSets(topology, sets);
  Tree tree(2, 1);
  AddRoot(tree, topology, sets, [&](int32_t /*set*/, int32_t classes) {
    std::vector<int32_t> node_of_context(sets.size() + 1);
    for (int32_t& node : node_of_context) node = AddNewPdfs(tree, classes);
    std::vector<int32_t> node_of_left(topology.phones().back() + 1, Tree::kNoNode);
    for (const auto& [phone, context] : set_of_phone) node_of_left[phone] = node_of_context[context];
    return tree.AddTable(0, std::move(node_of_left));
  });
  return tree;
}

void BiphoneCounts::Add(std::span<const int32_t> phones) {
  int32_t left = 0;
  for (const int32_t phone : phones) ++counts_[{std::exchange(left, phone), phone}];
}

Tree MakeTiedBiphoneTree(const Topology& topology, const PhoneSets& sets, const BiphoneCounts& counts,
                         BiphoneTying tying) {
  const auto set_of_phone = NumberSets(topology, sets);
  std::vector<std::map<int32_t, int64_t>> context_counts(sets.size() + 1);
  for (const auto& [biphone, count] : counts.counts()) {
    for (const int32_t phone : {biphone.first, biphone.second}) {
      if (!set_of_phone.contains(phone)) Fail("the phone sequences have phone {}, which is not in the topology", phone);
    }
    context_counts[set_of_phone.at(biphone.second)][set_of_phone.at(biphone.first)] += count;
  }

  Tree tree(2, 1);
  std::map<int32_t, int32_t> rare_node;  // By number of pdf classes.
  AddRoot(tree, topology, sets, [&](int32_t set, int32_t classes) {
    int64_t total = 0;
    for (const auto& [context, count] : context_counts[set]) total += count;
    const bool rare = total <= tying.min_monophone_count;
    if (rare && !rare_node.contains(classes)) rare_node[classes] = AddNewPdfs(tree, classes);
    int32_t node = rare ? rare_node[classes] : AddNewPdfs(tree, classes);
    for (const auto& [context, count] : context_counts[set]) {
      if (count < tying.min_biphone_count) continue;
      node = tree.AddSplit(0, context == 0 ? std::vector{0} : sets[context - 1], AddNewPdfs(tree, classes), node);
    }
    return node;
  });
  return tree;
}

}  // namespace doppio::hmm
