// Reads a table of merged examples that every rank reads too, and gives this rank its part.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "nnet3bin/common/tool.h"
#include "train/distributed.h"

namespace doppio::nnet3bin {

template <typename AnyExample>
class Dealer {
 public:
  struct Hand {
    std::string name;  // For messages.
    AnyExample example;
    Shard shard;
  };

  Dealer(const std::string& rspecifier, DistributedOptions options)
      : rspecifier_(rspecifier), options_(std::move(options)), table_(rspecifier) {}

  // Nothing at the end. It is an Error if the table is empty.
  std::optional<Hand> Next() {
    for (io::TableEntry<AnyExample> entry; table_.Next(entry);) {
      if (!options_.Takes(count_++)) continue;
      Hand hand{fmt::format("{}: minibatch '{}'", table_.origin(), entry.key), std::move(entry.value)};
      if (!options_.Splits()) return hand;
      hand.shard = train::ShardOfThisRank(WithContext(hand.name, [&] { return NumSequences(hand.example); }));
      Agree(fmt::format("'{}' with {} sequences", entry.key, hand.shard.total));
      hand.example = SelectSequences(std::move(hand.example), hand.shard.first, hand.shard.count);
      return hand;
    }
    if (count_ == 0) FailNothingDone("there are no examples in {}", rspecifier_);
    if (options_.Splits()) Agree("reached the end");
    return std::nullopt;
  }

  const std::string& rspecifier() const { return rspecifier_; }

 private:
  void Agree(std::string_view found) const {
    cluster::CurrentRanks().Agree("the ranks read different examples from " + rspecifier_, found);
  }

  std::string rspecifier_;
  DistributedOptions options_;
  io::TableReader<AnyExample> table_;
  int64_t count_ = 0;
};

}  // namespace doppio::nnet3bin
