#include <filesystem>

#include "audio/resample.h"
#include "lang/graph/graph-file.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/print-transcript.h"
#include "nnet3bin/common/speakers.h"
#include "nnet3bin/decode/network-table.h"
#include "recognizer/engine/score-stream.h"
#include "recognizer/folder/online-config.h"

namespace doppio::nnet3bin {
namespace {

struct Feeding {
  float chunk_length = 0.18F;
  bool online = true;
  bool do_endpointing = false;
};

// Returns what the utterance leaves for the speaker's next.
recognizer::Adaptation Search(const recognizer::Engine& engine, const Feeding& feeding, const audio::Wave& wave,
                              recognizer::Adaptation adaptation, BeamSearch& search) {
  recognizer::ScoreStream stream(engine, std::move(adaptation));
  recognizer::ScoreStream* const only = &stream;
  audio::Resampler resampler(wave.sample_rate, engine.front_end.sample_rate());
  std::span<const float> rest = wave.samples.Row(0);
  const float wanted = feeding.chunk_length * static_cast<float>(wave.sample_rate);
  const size_t piece = feeding.online && wanted > 0 ? static_cast<size_t>(std::clamp(wanted, 1.0F, 4e9F)) : rest.size();
  while (!rest.empty()) {
    const size_t count = std::min(piece, rest.size());
    stream.Accept(resampler.Accept(rest.first(count)));
    rest = rest.subspan(count);
    if (rest.empty()) {
      stream.Accept(resampler.Flush());
      stream.End();
    }
    stream.ArriveAll();
    stream.WeighSilence(search, 0);
    while (stream.PrepareChunk()) {
      Matrix scores = std::move(recognizer::ScoreStream::RunChunks({&only, 1})[0]);
      engine.network.ToScores(scores);
      search.Advance(scores);
    }
    if (feeding.do_endpointing && IsEndpoint(engine.streaming.endpoint, search, TrailingSilence(search, engine.pauses),
                                             static_cast<float>(engine.SecondsOf(1))))
      break;
  }
  return stream.adaptation();
}

recognizer::ModelParts ReadParts(const Flags& flags, recognizer::OnlineConfig& config, const std::string& model,
                                 const std::string& graph, const wfst::SymbolTable& words) {
  recognizer::ModelParts parts{.model = nnet3::ReadAcousticModel(model)};
  SuitToChainModel(flags, model, parts.model.transitions, config.acoustic_scale, config.frame_subsampling_factor);
  Apply(
      config, [](const std::string& path) { return path; }, parts);
  const hmm::TransitionModel& transitions = parts.model.transitions;
  if (!std::filesystem::is_regular_file(graph)) {
    parts.graph.left = wfst::SourceOf(lang::ReadDecodingGraph(graph, transitions, words));
    return parts;
  }
  const wfst::OpenedGraph opened = lang::OpenDecodingGraph(graph, transitions);
  if (!words.symbols().empty()) WithContext("--word-symbol-table", [&] { lang::CheckWordsOfGraph(opened, words); });
  parts.graph.left = opened.source;
  return parts;
}

}  // namespace

void Online2WavNnet3LatgenFaster(CommandLine& cli) {
  cli.Usage("Decodes audio into lattices as if it came live, with i-vectors that adapt to each speaker.",
            "online2-wav-nnet3-latgen-faster --config=conf/online.conf --acoustic-scale=1 --frame-subsampling-factor=3 "
            "final.mdl HCLG.fst ark:spk2utt scp:wav.scp ark:lat.ark");
  recognizer::OnlineConfig config;
  Feeding feeding;
  std::string word_table;
  DeclareDecoding(cli, config);
  DeclareFeatures(cli, config);
  AddArithmeticFlags(cli);
  cli.Add(feeding.chunk_length, "chunk-length", "Seconds of audio that arrive at a time; 0 or less for all of it");
  cli.Add(feeding.online, "online", "If false, an utterance arrives whole, and gets one i-vector");
  cli.Add(feeding.do_endpointing, "do-endpointing", "Stop at the first endpoint, and drop the rest of the utterance");
  cli.Add(word_table, "word-symbol-table", "With this table, each best path is printed on standard error");
  cli.Ignore("num-threads-startup", 8);
  const auto [model, graph_file, spk2utt, input, output] =
      cli.Parse("model-in", "fst-in", "spk2utt-rspecifier", "wav-rspecifier", "lattice-wspecifier");
  if (feeding.do_endpointing && config.endpoint.silence_phones.empty())
    Fail("--do-endpointing needs --endpoint.silence-phones");
  config.always_most_recent = !feeding.online;
  config.decode.allow_partial = true;
  cli.context().threads = 1;  // Scripts start one of these for each core.

  io::TableWriter<wfst::AnyLattice> writer(output);
  const wfst::SymbolTable words = word_table.empty() ? wfst::SymbolTable() : wfst::ReadSymbolTable(word_table);
  const recognizer::Engine engine(ReadParts(cli, config, model, graph_file, words));
  if (!engine.chunks) Fail(ErrorKind::kUnsupported, "{} cannot be decoded online, since {}", model, engine.needs_whole);
  const auto graph = engine.MakeGraph(nullptr);
  BeamSearch search(config.decode.search);
  recognizer::Adaptation adaptation;
  Tally tally(input);
  double cost = 0;
  int64_t frames = 0;
  ForEachBySpeaker<audio::Wave>(
      spk2utt, input, tally, [&, source = input](const std::string& key, const audio::Wave& wave, bool first) {
        audio::WarnIfCutShort(key, source, wave);
        search.Start(*graph);
        adaptation = Search(engine, feeding, wave, first ? recognizer::Adaptation() : adaptation, search);
        if (search.NumFrames() == 0) return tally.Skip(key, "it is shorter than one frame");
        const std::optional<decoder::Decoding> result =
            FinishDecoding(search, engine.model.transitions, config.decode, config.acoustic_scale);
        if (!result) return tally.Skip(key, "no path through the graph is left; try a wider --beam");
        writer.Write(key, result->lattice);
        if (!word_table.empty()) WithContext(word_table, [&] { PrintTranscript(key, result->best.words, words); });
        cost += result->best.cost.Total();
        frames += search.NumFrames();
        tally.Done();
      });
  tally.RequireSome();
  writer.Commit();
  Log("Decoded {} utterances, {} with errors.", tally.done(), tally.skipped());
  Log("Overall likelihood per frame was {:g} per frame over {} frames.", -cost / static_cast<double>(frames), frames);
}

}  // namespace doppio::nnet3bin
