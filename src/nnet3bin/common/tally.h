// The count that a tool keeps as it works through a table.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace doppio::nnet3bin {

class Tally {
 public:
  // `items` is a plural, such as "utterances".
  explicit Tally(std::string rspecifier, std::string items = "utterances")
      : rspecifier_(std::move(rspecifier)), items_(std::move(items)) {}

  void Done() { ++done_; }
  void Skip(std::string_view key, std::string_view reason);  // Warns.

  int64_t done() const { return done_; }
  int64_t skipped() const { return skipped_; }

  // Fails with exit status 1 if the input was empty or all of it was skipped. Call it before committing the output.
  void RequireSome() const;

  // RequireSome, then logs the counts.
  void Finish() const;

 private:
  std::string rspecifier_;
  std::string items_;
  int64_t done_ = 0;
  int64_t skipped_ = 0;
};

}  // namespace doppio::nnet3bin
