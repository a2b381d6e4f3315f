// Kaldi's G.carpa: a back-off model over word ids, as one array of records.
//
// The record of an n-gram is its ln p, its ln back-off, a count, and that many pairs (next word, c), sorted by word. An
// even c is the bits of the ln p of an n-gram that needs no record. An odd c puts the record (c - 1) / 2 places further
// on, or if it is negative, at entry (-c - 1) / 2 of a table of far places.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/reader.h"
#include "io/writer.h"
#include "lang/arpa.h"
#include "lang/word-model.h"

namespace doppio::lang {

class ConstArpa final : public WordModel {
 public:
  struct Symbols {
    int32_t begin = -1;
    int32_t end = -1;
    int32_t unknown = -1;  // Stands for words without a unigram, if it is not negative.
  };

  ConstArpa() = default;

  // The table gives the ids of the model's words. Without one, the words must be numbers.
  ConstArpa(const NgramModel& model, Symbols symbols, const wfst::SymbolTable* words = nullptr);

  History Start() const override { return {symbols_.begin}; }
  float Advance(History& history, int32_t word) const override;
  float FinalCost(const History& history) const override { return -LogProbability(history, symbols_.end); }

  // The table has the ids. N-grams with others are left out.
  NgramModel ToNgrams(const wfst::SymbolTable& words) const;

  friend void Read(Reader& in, ConstArpa& model);
  friend void Write(Writer& out, const ConstArpa& model);

 private:
  static constexpr int64_t kNoRecord = -1;

  int32_t At(int64_t place) const;
  int64_t UnigramOf(int32_t word) const;
  std::optional<int32_t> LinkOf(int64_t record, int32_t word) const;
  int64_t Follow(int64_t record, int32_t link) const;
  int64_t RecordOf(std::span<const int32_t> ngram) const;
  float LogProbability(std::span<const int32_t> history, int32_t word) const;

  Symbols symbols_;
  int32_t order_ = 0;
  std::vector<int32_t> records_;
  std::vector<int64_t> unigrams_;  // These two hold 1 + a place, or 0 for none.
  std::vector<int64_t> far_places_;
};

}  // namespace doppio::lang
