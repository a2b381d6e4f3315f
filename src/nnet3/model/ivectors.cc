#include "nnet3/model/ivectors.h"

#include "base/error.h"

namespace doppio {

void IvectorOptions::Declare(Flags& flags) {
  flags.Add(ivectors, "ivectors", "Table of one i-vector per utterance, or per speaker with --utt2spk");
  flags.Add(online_ivectors, "online-ivectors",
            "Table of i-vector matrices, with a row every --online-ivector-period frames");
  flags.Add(online_ivector_period, "online-ivector-period", "Frames between the rows of --online-ivectors").AtLeast(0);
  flags.Add(utt2spk, "utt2spk", "Table that maps utterances to the keys of --ivectors");
}

IvectorLookup::IvectorLookup(const IvectorOptions& options) : period_(options.online_ivector_period) {
  if (!options.ivectors.empty() && !options.online_ivectors.empty())
    Fail("give --ivectors or --online-ivectors, not both");
  if (!options.online_ivectors.empty() && period_ == 0) Fail("--online-ivectors needs --online-ivector-period");
  if (!options.ivectors.empty()) per_utterance_.emplace(options.ivectors, options.utt2spk);
  if (!options.online_ivectors.empty()) online_.emplace(options.online_ivectors);
}

std::optional<Ivectors> IvectorLookup::Find(const std::string& utterance) {
  if (per_utterance_) {
    const Vector* vector = per_utterance_->Find(utterance);
    if (vector == nullptr) return std::nullopt;
    return Ivectors{Matrix(1, static_cast<int32_t>(vector->size()), *vector)};
  }
  if (!online_) return Ivectors{};
  const Matrix* matrix = online_->Find(utterance);
  if (matrix == nullptr) return std::nullopt;
  return Ivectors{*matrix, period_};
}

void IvectorLookup::Close() {
  if (per_utterance_) per_utterance_->Close();
  if (online_) online_->Close();
}

}  // namespace doppio
