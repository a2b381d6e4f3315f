// The phonetic decision tree: from a window of phones and a pdf class to a pdf.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "io/reader.h"
#include "io/writer.h"

namespace doppio::hmm {

class Tree {
 public:
  static constexpr int32_t kPdfClassKey = -1;  // The other keys are positions in the window.
  static constexpr int32_t kNoNode = -1;       // Gives no answer.
  static constexpr int32_t kMaxPdf = 1 << 28;

  Tree() = default;
  Tree(int32_t context_width, int32_t central_position);

  // A tree is built from the leaves up: each call returns a node, and the last one added is the root.
  int32_t AddLeaf(int32_t pdf);
  int32_t AddTable(int32_t key, std::vector<int32_t> child_by_value);
  int32_t AddSplit(int32_t key, std::vector<int32_t> yes_values, int32_t yes, int32_t no);

  int32_t context_width() const { return context_width_; }
  int32_t central_position() const { return central_position_; }
  int32_t NumPdfs() const { return num_pdfs_; }

  // The window has context_width() phones, with 0 beyond the ends of the utterance.
  std::optional<int32_t> Pdf(std::span<const int32_t> window, int32_t pdf_class) const;

  // The pdfs that two classes of a phone can have together, when its neighbours are among `phones` or 0. Sorted.
  std::vector<std::pair<int32_t, int32_t>> PdfPairs(int32_t phone, int32_t first_class, int32_t second_class,
                                                    std::span<const int32_t> phones) const;

  friend void Write(Writer& out, const Tree& tree);

 private:
  enum class Kind { kLeaf, kTable, kSplit };
  struct Node {
    Kind kind = Kind::kLeaf;
    int32_t value = 0;  // The pdf of a leaf, else the key.
    std::vector<int32_t> children;
    std::vector<int32_t> yes_values;  // Sorted.

    int32_t Child(int32_t answer) const;
  };
  class Explorer;

  int32_t AddQuestion(Node node);
  int32_t Root() const { return static_cast<int32_t>(nodes_.size()) - 1; }
  void WriteNode(Writer& out, int32_t index) const;

  int32_t context_width_ = 1;
  int32_t central_position_ = 0;
  int32_t num_pdfs_ = 0;
  std::vector<Node> nodes_;
};

void Read(Reader& in, Tree& tree);
void Write(Writer& out, const Tree& tree);

}  // namespace doppio::hmm
