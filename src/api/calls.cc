#include "api/calls.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/version.h"

namespace doppio::api {
namespace {

static_assert(static_cast<int>(ErrorKind::kBadInput) == DOPPIO_BAD_INPUT &&
              static_cast<int>(ErrorKind::kNothingDone) == DOPPIO_NOTHING_DONE);

// Of a fixed size, since the failure may be a lack of memory.
thread_local std::array<char, 2048> last_error;

DoppioStatus Remember(DoppioStatus status, std::string_view message) {
  size_t size = std::min(message.size(), last_error.size() - 1);
  while (size > 0 && size < message.size() && (message[size] & 0xC0) == 0x80) --size;  // Back to a whole character.
  *std::copy_n(message.begin(), size, last_error.begin()) = '\0';
  return status;
}

// With all that its members point to.
class OwnedResult : public DoppioResult, Pinned {
 public:
  explicit OwnedResult(recognizer::Result result) : DoppioResult{}, source_(std::move(result)), text_(source_.Text()) {
    for (const recognizer::Word& word : source_.words)
      words_.push_back({word.text.c_str(), word.begin, word.end, word.confidence});
    for (recognizer::Hypothesis& alternative : source_.alternatives) {
      owned_.push_back(std::make_unique<OwnedResult>(recognizer::Result{std::move(alternative)}));
      alternatives_.push_back(owned_.back().get());
    }
    static_cast<DoppioResult&>(*this) = {.text = text_.c_str(),
                                         .words = words_.data(),
                                         .num_words = words_.size(),
                                         .cost = source_.cost,
                                         .alternatives = alternatives_.data(),
                                         .num_alternatives = alternatives_.size(),
                                         .speaker = source_.speaker.data(),
                                         .speaker_dim = source_.speaker.size(),
                                         .speaker_frames = source_.speaker_frames};
  }

 private:
  recognizer::Result source_;
  std::string text_;
  std::vector<DoppioWord> words_;
  std::vector<std::unique_ptr<OwnedResult>> owned_;
  std::vector<const DoppioResult*> alternatives_;
};

}  // namespace

DoppioStatus Call(FunctionRef<void()> body) noexcept {
  try {
    body();
    return DOPPIO_OK;
  } catch (const Error& error) {
    return Remember(static_cast<DoppioStatus>(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return Remember(DOPPIO_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return Remember(DOPPIO_INTERNAL, error.what());
  } catch (...) {
    return Remember(DOPPIO_INTERNAL, "an exception of an unknown type");
  }
}

const DoppioResult* NewResult(recognizer::Result result) { return new OwnedResult(std::move(result)); }

}  // namespace doppio::api

const char* doppio_last_error() { return doppio::api::last_error.data(); }

const char* doppio_version() { return doppio::Version().data(); }  // It views a literal.

void doppio_result_free(const DoppioResult* result) { delete static_cast<const doppio::api::OwnedResult*>(result); }
