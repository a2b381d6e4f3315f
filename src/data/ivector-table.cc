#include "data/ivector-table.h"

#include "base/error.h"

namespace doppio::data {

IvectorLookup::IvectorLookup(const IvectorOptions& options) : period_(options.online_ivector_period) {
  if (!options.ivectors.empty() && !options.online_ivectors.empty())
    Fail(ErrorKind::kBadSetting, "give `ivectors` or `online_ivectors`, not both");
  if (!options.online_ivectors.empty() && period_ == 0)
    Fail(ErrorKind::kBadSetting, "`online_ivectors` needs `online_ivector_period`");
  if (!options.ivectors.empty()) per_utterance_.emplace(options.ivectors, options.utt2spk);
  if (!options.online_ivectors.empty()) online_.emplace(options.online_ivectors);
}

std::optional<feat::Ivectors> IvectorLookup::Find(const std::string& utterance) {
  const std::lock_guard lock(mutex_);
  if (per_utterance_) {
    const Vector* vector = per_utterance_->Find(utterance);
    if (vector == nullptr) return std::nullopt;
    return feat::Ivectors{Matrix(1, static_cast<int32_t>(vector->size()), *vector)};
  }
  if (!online_) return feat::Ivectors{};
  const Matrix* matrix = online_->Find(utterance);
  if (matrix == nullptr) return std::nullopt;
  return feat::Ivectors{*matrix, period_};
}

feat::Ivectors IvectorLookup::Get(const std::string& utterance) {
  std::optional<feat::Ivectors> found = Find(utterance);
  if (!found) Fail("it has no i-vector");
  return std::move(*found);
}

void IvectorLookup::Close() {
  if (per_utterance_) per_utterance_->Close();
  if (online_) online_->Close();
}

}  // namespace doppio::data
