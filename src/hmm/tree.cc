#include "hmm/tree.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/function-ref.h"

namespace doppio::hmm {
namespace {

constexpr int32_t kMaxContextWidth = 15;
constexpr int32_t kMaxDepth = 2000;

int32_t ReadNode(Reader& in, Tree& tree, int32_t depth) {
  if (depth > kMaxDepth) Fail("the tree is more than {} questions deep", kMaxDepth);
  if (in.Accept("CE")) return tree.AddLeaf(in.ReadInt());
  if (in.Accept("SE")) {
    const int32_t key = in.ReadInt();
    std::vector<int32_t> yes_values = in.ReadIntList();
    in.Expect("{");
    const int32_t yes = ReadNode(in, tree, depth + 1);
    const int32_t no = ReadNode(in, tree, depth + 1);
    in.Expect("}");
    return tree.AddSplit(key, std::move(yes_values), yes, no);
  }
  if (in.Accept("TE")) {
    const int32_t key = in.ReadInt();
    const uint32_t size = in.ReadUnsigned();
    in.Expect("(");
    std::vector<int32_t> children;
    while (children.size() < size) children.push_back(ReadNode(in, tree, depth + 1));
    in.Expect(")");
    return tree.AddTable(key, std::move(children));
  }
  if (!in.Accept("NULL")) in.Unexpected("a tree node (CE, SE, TE or NULL)");
  return Tree::kNoNode;
}

}  // namespace

// Visits the leaves that some window can reach, narrowing the phones allowed at each position on the way down.
class Tree::Explorer {
 public:
  Explorer(const Tree& tree, std::vector<std::vector<int32_t>> allowed) : tree_(tree), allowed_(std::move(allowed)) {}

  void Visit(int32_t index, int32_t pdf_class, FunctionRef<void(int32_t)> at_leaf) {
    if (index == kNoNode) return;
    const Node& node = tree_.nodes_[index];
    if (node.kind == Kind::kLeaf) return at_leaf(node.value);
    if (node.value == kPdfClassKey) return Visit(node.Child(pdf_class), pdf_class, at_leaf);

    std::vector<int32_t> before = std::move(allowed_[node.value]);
    std::map<int32_t, std::vector<int32_t>> phones_by_child;
    for (const int32_t phone : before) phones_by_child[node.Child(phone)].push_back(phone);
    for (auto& [child, phones] : phones_by_child) {
      allowed_[node.value] = std::move(phones);
      Visit(child, pdf_class, at_leaf);
    }
    allowed_[node.value] = std::move(before);
  }

 private:
  const Tree& tree_;
  std::vector<std::vector<int32_t>> allowed_;
};

int32_t Tree::Node::Child(int32_t answer) const {
  if (kind == Kind::kSplit) return children[std::binary_search(yes_values.begin(), yes_values.end(), answer) ? 0 : 1];
  return answer >= 0 && answer < std::ssize(children) ? children[answer] : kNoNode;
}

Tree::Tree(int32_t context_width, int32_t central_position)
    : context_width_(context_width), central_position_(central_position) {
  if (context_width > kMaxContextWidth || central_position < 0 || central_position >= context_width) {
    Fail("a tree cannot have context width {} and central position {}", context_width, central_position);
  }
}

int32_t Tree::AddLeaf(int32_t pdf) {
  if (pdf < 0 || pdf > Tree::kMaxPdf) Fail("the tree has a leaf with pdf {}", pdf);
  num_pdfs_ = std::max(num_pdfs_, pdf + 1);
  nodes_.push_back({Kind::kLeaf, pdf});
  return Root();
}

int32_t Tree::AddTable(int32_t key, std::vector<int32_t> child_by_value) {
  return AddQuestion({Kind::kTable, key, std::move(child_by_value)});
}

int32_t Tree::AddSplit(int32_t key, std::vector<int32_t> yes_values, int32_t yes, int32_t no) {
  std::sort(yes_values.begin(), yes_values.end());
  return AddQuestion({Kind::kSplit, key, {yes, no}, std::move(yes_values)});
}

int32_t Tree::AddQuestion(Node node) {
  if (node.value < kPdfClassKey || node.value >= context_width_) {
    Fail("the tree asks about position {}, but its context width is {}", node.value, context_width_);
  }
  nodes_.push_back(std::move(node));
  return Root();
}

std::optional<int32_t> Tree::Pdf(std::span<const int32_t> window, int32_t pdf_class) const {
  for (int32_t index = Root(); index != kNoNode;) {
    const Node& node = nodes_[index];
    if (node.kind == Kind::kLeaf) return node.value;
    index = node.Child(node.value == kPdfClassKey ? pdf_class : window[node.value]);
  }
  return std::nullopt;
}

std::vector<std::pair<int32_t, int32_t>> Tree::PdfPairs(int32_t phone, int32_t first_class, int32_t second_class,
                                                        std::span<const int32_t> phones) const {
  std::vector<int32_t> neighbours(phones.begin(), phones.end());
  neighbours.push_back(0);
  std::vector<std::vector<int32_t>> allowed(context_width_, neighbours);
  allowed[central_position_] = {phone};

  std::set<std::pair<int32_t, int32_t>> pairs;
  Explorer explorer(*this, std::move(allowed));
  explorer.Visit(Root(), first_class, [&](int32_t first) {
    explorer.Visit(Root(), second_class, [&](int32_t second) { pairs.emplace(first, second); });
  });
  return {pairs.begin(), pairs.end()};
}

void Tree::WriteNode(Writer& out, int32_t index) const {
  if (index == kNoNode) return out.WriteToken("NULL");
  const Node& node = nodes_[index];
  if (node.kind == Kind::kLeaf) return WriteField(out, "CE", node.value);
  const bool table = node.kind == Kind::kTable;
  WriteField(out, table ? "TE" : "SE", node.value);
  table ? out.WriteUnsigned(node.children.size()) : out.WriteIntList(node.yes_values);
  out.WriteToken(table ? "(" : "{");
  for (const int32_t child : node.children) WriteNode(out, child);
  out.WriteToken(table ? ")" : "}");
  out.EndLine();
}

void Read(Reader& in, Tree& tree) {
  const auto context_width = ReadField<int32_t>(in, "ContextDependency");
  tree = Tree(context_width, in.ReadInt());
  if (in.Accept("ToLength")) {  // Very old files have it.
    Tree unused = tree;
    ReadNode(in, unused, 0);
  }
  in.Expect("ToPdf");
  ReadNode(in, tree, 0);
  in.Expect("EndContextDependency");
  if (tree.NumPdfs() == 0) Fail("the tree has no leaves");
}

void Write(Writer& out, const Tree& tree) {
  WriteField(out, "ContextDependency", tree.context_width_);
  out.WriteInt(tree.central_position_);
  out.WriteToken("ToPdf");
  tree.WriteNode(out, tree.Root());
  out.WriteToken("EndContextDependency");
}

}  // namespace doppio::hmm
