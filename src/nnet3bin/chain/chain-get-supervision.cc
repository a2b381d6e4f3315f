#include "chain/make-supervision.h"
#include "nnet3bin/common/tool.h"
#include "wfst/lattice-io.h"

namespace doppio::nnet3bin {

void ChainGetSupervision(CommandLine& cli) {
  cli.Usage(
      "Makes the constrained LF-MMI supervision of whole utterances, from phones with their lengths or from "
      "phone-aligned lattices.",
      "chain-get-supervision --frame-subsampling-factor=3 tree 0.trans_mdl "
      "'ark:ali-to-phones --write-lengths final.mdl ark:ali.ark ark:- |' ark:supervision.ark");
  chain::SupervisionOptions options;
  bool lattice_input = false;
  cli.Add(options.left_tolerance, "left-tolerance", "How many input frames early a phone may begin");
  cli.Add(options.right_tolerance, "right-tolerance", "How many input frames late a phone may end");
  cli.Add(options.frame_subsampling_factor, "frame-subsampling-factor", "Input frames per output frame").Positive();
  cli.Add(options.convert_to_pdfs, "convert-to-pdfs",
          "Label with pdfs; false keeps transition-ids, for unconstrained egs");
  cli.Add(options.lm_scale, "lm-scale", "Scale on the graph costs of lattices").Between(0, 1);
  cli.Add(options.weight, "weight", "Weight of the supervision in the objective").Positive();
  cli.Add(lattice_input, "lattice-input", "The input is lattices from lattice-align-phones --replace-output-symbols");
  const auto [tree_file, model_file, input, output] =
      cli.Parse("tree", "transition-model", "phones-or-lattice-rspecifier", "supervision-wspecifier");

  const auto tree = ReadObject<hmm::Tree>(tree_file);
  const hmm::TransitionModel model = hmm::ReadTransitionModel(model_file);
  io::TableWriter<chain::Supervision> writer(output);
  Tally tally(input);
  const auto convert = [&, &input = input](const std::string& key, FunctionRef<chain::TimedPhones()> phones) {
    chain::Supervision supervision;
    const auto make = [&] { supervision = chain::MakeConstrainedSupervision(phones(), tree, model, options); };
    if (const auto reason = WithContext(input + ": utterance", key, [&] { return chain::WhyUnusable(make); })) {
      return tally.Skip(key, *reason);
    }
    writer.Write(key, supervision);
    tally.Done();
  };
  if (lattice_input) {
    for (auto& entry : io::TableReader<wfst::CompactLattice>(input)) {
      convert(entry.key, [&] { return chain::TimedPhonesOf(std::move(entry.value), options.lm_scale); });
    }
  } else {
    for (const auto& entry : io::TableReader<std::vector<std::pair<int32_t, int32_t>>>(input)) {
      convert(entry.key, [&] { return chain::TimedPhonesOf(entry.value); });
    }
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
