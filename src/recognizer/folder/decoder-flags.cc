#include "recognizer/folder/decoder-flags.h"

#include <limits>

#include "base/error.h"

namespace doppio::recognizer {
namespace {

void Declare(Flags& flags, SearchOptions& options) {
  flags.Add(options.beam, "beam", "Paths that cost this much more than the best are dropped; wider is slower")
      .Positive();
  flags.Add(options.lattice_beam, "lattice-beam", "The lattice keeps the paths within this cost of the best")
      .AtLeast(0);
  flags.Add(options.max_active, "max-active", "Narrow the beam to extend at most this many states on a frame")
      .Positive();
  flags.Add(options.min_active, "min-active", "Widen the beam to extend at least this many states on a frame")
      .AtLeast(0);
  flags.Add(options.beam_delta, "beam-delta", "Added to a beam that one of those two limits has set").AtLeast(0);
  flags.Ignore("prune-interval", 25);
  flags.Ignore("hash-ratio", 2.0F);
  flags.Ignore("memory-pool-tokens-block-size", 256);
  flags.Ignore("memory-pool-links-block-size", 256);
}

}  // namespace

void Declare(Flags& flags, decoder::DecodeOptions& options) {
  Declare(flags, options.search);
  flags.Add(options.determinize_lattice, "determinize-lattice",
            "If false, write every surviving arc, as a plain lattice");
  flags.Add(options.word_determinize, "word-determinize", "Keep only the best path for each word sequence");
  flags.Add(options.phone_determinize, "phone-determinize",
            "With --word-determinize=false, keep only the best path for each sequence of words and phones");
  flags.Add(options.minimize, "minimize", "Merge equivalent states after determinizing by words");
  flags.Add(options.delta, "delta", "Costs that differ by less count as equal in determinization").Positive();
  flags.Add(options.max_mem, "max-mem", "Bytes that determinization may use before it narrows the lattice beam");
}

void Declare(Flags& flags, decoder::EndpointOptions& options) {
  flags.Add(options.silence_phones, "endpoint.silence-phones", "Ids of the phones that are not speech, as in 1:2:3");
  int number = 0;
  for (decoder::EndpointRule& rule : options.rules) {
    const std::string name = fmt::format("endpoint.rule{}.", ++number);
    flags.Add(rule.must_contain_nonsilence, name + "must-contain-nonsilence", "The rule holds only after some speech");
    flags.Add(rule.min_trailing_silence, name + "min-trailing-silence",
              "It needs this many seconds of silence at the end");
    flags.Add(rule.max_relative_cost, name + "max-relative-cost",
              "Ending the sentence may add at most this to the best cost");
    flags.Add(rule.min_utterance_length, name + "min-utterance-length", "It needs this many seconds in all");
  }
}

void Declare(Flags& flags, decoder::SilenceWeightOptions& options) {
  flags.Add(options.silence_phones, "ivector-silence-weighting.silence-phones",
            "Ids of the phones whose frames count less toward the i-vector");
  flags.Add(options.silence_weight, "ivector-silence-weighting.silence-weight", "How much such a frame counts")
      .Between(0, 1);
  flags.Add(options.max_state_duration, "ivector-silence-weighting.max-state-duration",
            "If positive, a state that lasts this many frames counts as silence too");
}

void IgnoreCompilerFlags(Flags& flags, bool compiler) {
  for (const std::string_view name : {"optimize", "consolidate-model-update", "propagate-in-place", "backprop-in-place",
                                      "optimize-row-ops", "split-row-ops", "snip-row-ops", "extend-matrices",
                                      "convert-addition", "remove-assignments", "allow-left-merge", "allow-right-merge",
                                      "initialize-undefined", "move-sizing-commands", "allocate-from-other"}) {
    flags.Ignore(fmt::format("optimization.{}", name), true);
  }
  flags.Ignore("optimization.memory-compression-level", 1);
  flags.Ignore("optimization.min-deriv-time", std::numeric_limits<int32_t>::min());
  flags.Ignore("optimization.max-deriv-time", std::numeric_limits<int32_t>::max());
  flags.Ignore("optimization.max-deriv-time-relative", std::numeric_limits<int32_t>::max());
  flags.Ignore("computation.debug", false);
  if (!compiler) return;
  flags.Ignore("compiler.cache-capacity", 64);
  flags.Ignore("compiler.use-shortcut", true);
}

}  // namespace doppio::recognizer
