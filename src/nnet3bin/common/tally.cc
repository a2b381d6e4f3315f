#include "nnet3bin/common/tally.h"

#include "base/log.h"
#include "base/text.h"

namespace doppio::nnet3bin {

void Tally::Skip(std::string_view key, std::string_view reason) {
  ++skipped_;
  Warn("Skipping '{}': {}", Printable(key), reason);
}

void Tally::RequireSome() const {
  if (done_ > 0) return;
  if (skipped_ == 0) FailNothingDone("{}: the input is empty: there are no {}", rspecifier_, items_);
  FailNothingDone("{}: all {} {} were skipped; the warnings say why", rspecifier_, skipped_, items_);
}

void Tally::Finish() const {
  RequireSome();
  Log("Done {} {}, skipped {}.", done_, items_, skipped_);
}

}  // namespace doppio::nnet3bin
