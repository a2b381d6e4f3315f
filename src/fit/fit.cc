#include "fit/fit.h"

#include <ctime>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "base/threads.h"
#include "cluster/messages.h"
#include "cudamatrix/precision.h"
#include "data/corpus-layouts.h"
#include "data/spool.h"
#include "fit/long-recordings.h"
#include "fit/report/report.h"
#include "fit/train/inheritance.h"
#include "fit/train/input-checks.h"
#include "fit/train/training.h"
#include "nnet3/component/batch-renorm.h"
#include "nnet3/model/operations.h"

namespace doppio::fit {
namespace {

// Each step keeps its result for the later ones.
class FitRun {
 public:
  FitRun(const FitOptions& options, const std::string& path, RunFolder& folder, Inheritance inheritance,
         Console& console)
      : options_(options), path_(path), console_(console), folder_(folder), inheritance_(std::move(inheritance)) {
    report_.title = path;
  }

  enum class Outcome {
    kReady,
    kMisled,  // It has followed an earlier run in some way, and then found that run to be another.
    kNeedsCuts,
  };

  // A fresh run gets `cuts` once they have been made.
  Outcome ReadInputs(data::DataDir train, std::optional<data::DataDir> valid, const std::optional<Cuts>& cuts) {
    const bool had_earlier = cluster::FromFirstRank([&] { return folder_.has_earlier_run(); });
    const Manifest earlier = cluster::FromFirstRank(
        [&] { return folder_.ReadManifest([&](std::string_view id) { return train.Find(id) != nullptr; }); });
    const bool resuming = cluster::FromFirstRank([&] { return folder_.has_earlier_run() && !folder_.IsFinished(); });
    const bool old_release =
        cluster::FromFirstRank([&] { return folder_.PredatesTidyText(); }) && (resuming || !options_.overwrite);
    const bool unmeasured = resuming && old_release;
    if (resuming) RestoreUnlisted(earlier.train, options_.max_dropped, train);
    if (resuming && valid) RestoreUnlisted(earlier.valid, options_.max_dropped, *valid);
    if (!options_.init.empty()) initial_ = ReadInitialModel(options_, train);
    if (initial_ && initial_->extractor && options_.HasIvectors())
      Fail(ErrorKind::kBadSetting, "{} has its own i-vector extractor, so it takes no table of them", options_.init);
    settings_ = initial_ ? initial_->settings : ChooseModelSettings(options_, train);
    front_end_.emplace(settings_.features);
    const AugmentOptions& augment = options_.augment;
    if ((!augment.noise.empty() || !augment.rooms.empty()) && !(train.has_audio && front_end_->takes_audio())) {
      Fail(ErrorKind::kBadSetting, "{} needs audio, but the features come from {}/feats.scp",
           augment.noise.empty() ? FormatMessage("`rooms`") : FormatMessage("`noise`"), train.path);
    }
    std::vector<data::DataDir*> dirs{&train};
    if (valid) dirs.push_back(&*valid);
    language_.emplace(options_, options_.exact_text || old_release, inheritance_.Guesses() && options_.oov.empty(),
                      initial(), dirs, console_);
    settings_.letters = language_->letters();
    const std::string advice = language_->Advice();
    const std::string data = train.path;

    const Cuts& used_cuts = cuts ? *cuts : earlier.cuts;
    for (data::DataDir* dir : dirs) {
      ApplyCuts(used_cuts, *dir);
      data::Spool::Share(dir->utterances, data::Spool::Keep::kAtOnce);
    }
    const int32_t factor = settings_.frame_subsampling_factor;
    corpus_ = ScanCorpus({options_, *front_end_, *language_, factor, ivectors_, console_, earlier, unmeasured, resuming,
                          used_cuts, inheritance_.HoldsOutSpeakers(), initial_ && initial_->IsPreserved()},
                         std::move(train), std::move(valid));
    const bool could_cut = !cuts && !corpus_.too_long.empty() && !options_.for_cutting && !options_.HasIvectors() &&
                           options_.num_epochs != 0;
    if (could_cut && !had_earlier) return Outcome::kNeedsCuts;
    losses_.emplace(corpus_, options_.max_dropped);
    const bool followed =
        old_release || !corpus_.lost.empty() || corpus_.found_late > 0 || could_cut || !earlier.cuts.empty();
    const auto departed = [&] {
      return (followed || inheritance_.mattered()) &&
             !cluster::FromFirstRank([&] { return folder_.has_earlier_run(); });
    };
    folder_.Note({{"the utterances, speakers or transcripts", corpus_.lists.ToString()}});
    CompareSignals(corpus_, options_, resuming, *losses_, folder_);
    if (departed()) return Outcome::kMisled;
    CheckEnoughIsLeft(corpus_, options_, advice, folder_);
    if (settings_.features.global_stats.empty()) settings_.features.global_stats = corpus_.global_stats;
    if (initial_ && initial_->extractor) corpus_.ivector_dim = initial_->extractor->dim();
    front_end_->SetGlobalStats(settings_.features.global_stats);
    recipe_.emplace(options_, front_end_->SecondsOf(corpus_.train_frames) / 3600, factor, corpus_.ivector_dim);
    if (initial_) recipe_->LimitRateTo(initial_->model.nnet, options_);
    if (initial_ && initial_->IsPreserved()) recipe_->Preserve(options_);
    inheritance_.Settle(options_, *recipe_);
    planner_.emplace(options_, front_end_->framing(), factor, recipe_->pacing);
    augmenter_.emplace(options_.augment, *planner_, *front_end_, corpus_.speaker_stats, initial(), *losses_, resuming);

    DescribeData(data, advice);
    grammars_.emplace(options_, *language_, corpus_, initial(), console_);
    Tell("Language", fmt::format("{}; {}", language_->Describe(), grammars_->Describe()));
    if (const Guesses& guesses = language_->guesses(); !guesses.entries.empty()) {
      Tell("Guessed", fmt::format("{} that the lexicon lacks, in {}; about {:.0f}% of such phones are wrong",
                                  FormatCount(std::ssize(guesses.entries), "word"), folder_.File("guesses.txt"),
                                  100 * guesses.phone_error));
    }
    CompareInputs({corpus_, *language_, *grammars_, inheritance_.DigestsGrammar(), settings_, *recipe_,
                   initial_ ? &initial_->model : nullptr, *augmenter_},
                  !earlier.empty() && !unmeasured, folder_);
    return departed() ? Outcome::kMisled : Outcome::kReady;
  }

  Cuts MakeCuts(std::span<const std::string> corpora) {
    return CutLongRecordings(options_, corpora, path_, corpus_, *front_end_, console_);
  }

  void Train() {
    if (cluster::FromFirstRank([&] { return folder_.IsFinished(); }))
      return console_.Say("{} is already trained on this data with these options.", path_);
    Checkpoint start;
    const LearningRules rules(options_, cluster::FromFirstRank([&] { return Begin(start); }).nnet,
                              initial_ && initial_->IsPreserved());
    start = cluster::FromFirstRank([&] { return std::move(start); });
    CheckInputs(start.nnet, corpus_);
    const TrainingSetup setup{options_,  *recipe_,    settings_, corpus_,   *language_, *grammars_, *front_end_,
                              *planner_, *augmenter_, rules,     ivectors_, console_,   initial()};
    Training training(setup, std::move(start));
    if (!cluster::CurrentRanks().leads()) {
      while (!training.done()) training.RunRound(folder_.File("checkpoint"));
      return;
    }
    DescribeTraining(training.checkpoint());

    folder_.Begin(corpus_);
    console_.CopyTo(folder_.File("fit.log"));
    folder_.ListGuesses(language_->guesses());
    io::WriteWholeFile(folder_.File("dropped.txt"), corpus_.DroppedList());
    if (std::error_code ignored;
        !initial_ && !std::filesystem::equivalent(options_.network, folder_.File("network.xconfig"), ignored))
      io::WriteWholeFile(folder_.File("network.xconfig"), recipe_->xconfig);
    DrawExamples();
    while (!training.done()) {
      WriteReport(training);
      training.RunRound(folder_.File("checkpoint"));
    }
    const recognizer::WholeModel& model = training.Finish();
    if (const Comparison& comparison = training.comparison(); !comparison.text.empty())
      Tell(comparison.worse ? "Worse" : "Tuning", comparison.text);
    report_.finished = true;
    WriteReport(training);
    ReportLosses();
    folder_.Finish(model, corpus_);
    if (!options_.for_cutting) Conclude(training);
  }

 private:
  const InitialModel* initial() const { return initial_ ? &*initial_ : nullptr; }

  void Tell(const std::string& topic, const std::string& text) {
    console_.Say("{:10} {}", topic + ":", text);
    report_.facts.emplace_back(topic, text);
  }

  void ReportLosses() {
    for (const std::string& line : losses_->TakeNews()) console_.Say("{:10} {}", "Warning:", line);
    if (const int64_t count = augmenter_->conditions().silent_noises(); count > 0)
      console_.Say("{:10} {} times no noise was added, since all that was drawn was silent or unreadable",
                   "Warning:", count);
    if (losses_->count() == 0) return;
    io::WriteWholeFile(folder_.File("dropped.txt"), corpus_.DroppedList() + losses_->List());
    console_.Say("{:10} {} could not be read, or had changed, for a part of the run; see {}",
                 "Warning:", FormatCount(losses_->count(), "utterance"), folder_.File("dropped.txt"));
  }

  void DescribeData(const std::string& data, const std::string& advice) {
    const Item& first = corpus_.train[0];
    const bool has_speakers = corpus_.num_speakers < std::ssize(corpus_.train);
    Tell("Data", fmt::format("{} in {}{} from {}; {} to validate on",
                             FormatDuration(front_end_->SecondsOf(corpus_.train_frames)),
                             FormatCount(std::ssize(corpus_.train), "utterance"),
                             has_speakers ? " of " + FormatCount(corpus_.num_speakers, "speaker") : "", data,
                             corpus_.valid.empty() ? "none" : FormatCount(std::ssize(corpus_.valid)) + " more"));
    const Cuts& cuts = corpus_.unused.cuts;
    if (const int64_t count =
            std::count_if(cuts.begin(), cuts.end(), [](const auto& each) { return !each.second.pieces.empty(); }))
      Tell("Cut", FormatCount(count, "long recording") + " at pauses");
    if (!corpus_.dropped.empty()) {
      Tell("Dropped",
           fmt::format("{}, with {:.1f}% of the audio, listed in {}; the first is '{}': {}", corpus_.dropped.size(),
                       100 * corpus_.DroppedShareOfAudio(), folder_.File("dropped.txt"),
                       Printable(corpus_.dropped[0].key), corpus_.dropped[0].Reason()));
    }
    if (!advice.empty()) Tell("Note", advice);
    const feat::FeatureSettings& features = settings_.features;
    const std::string source = first.samples == 0 ? "from feats.scp, so speed and volume stay as they are"
                                                  : fmt::format("at {} Hz", front_end_->sample_rate());
    Tell("Features",
         fmt::format("{} {} {}; mean normalization: {}", corpus_.feature_dim, features.type, source, features.cmvn));
    report_.dropped = corpus_.dropped;
  }

  // Sets the state to go on from. Returns the same with the network as it was before training.
  Checkpoint Begin(Checkpoint& start) {
    if (!folder_.has_earlier_run()) return start = FreshStart();
    Checkpoint untrained;
    start = folder_.Resume([&](int32_t num_pdfs) -> const Nnet& { return untrained.nnet = StartingNetwork(num_pdfs); });
    untrained.targets = start.targets;
    return untrained;
  }

  Checkpoint FreshStart() {
    const lang::Lang& lang = language_->lang();
    PhoneLmBuilder phone_lm(recipe_->starts_with_bigram ? 2 : recipe_->phone_lm_order, *language_, *planner_,
                            settings_.frame_subsampling_factor);
    hmm::BiphoneCounts counts;
    for (const Item& item : corpus_.train) counts.Add(phone_lm.Add(item));
    for (const Item& item : corpus_.valid) phone_lm.Add(item);
    Checkpoint start;
    Targets& targets = start.targets;
    targets.phone_lm = std::move(phone_lm).Finish(grammars_->Small());
    targets.tree = initial_ ? initial_->tree : MakeStartingTree(lang, counts, recipe_->num_pdfs);
    targets.transitions = initial_ ? initial_->model.transitions : hmm::TransitionModel(targets.tree, lang.topology);
    start.nnet = StartingNetwork(targets.tree.NumPdfs());
    return start;
  }

  Nnet StartingNetwork(int32_t num_pdfs) const {
    return initial_ ? initial_->model.nnet : MakeNetwork(options_, *recipe_, corpus_, num_pdfs, path_);
  }

  void DescribeTraining(const Checkpoint& start) {
    const nnet3::TimeContext context = nnet3::ComputeContext(start.nnet);
    const std::string origin = options_.network.empty() ? "a TDNN-F" : options_.network;
    const std::string when = recipe_->realign_at > 0 && !start.realigned ? " at first" : "";
    Tell("Network", fmt::format("{}, with {} parameters, {} pdfs{} and a context of {}+{} frames",
                                initial_ ? options_.init : origin, FormatCount(NumParameters(start.nnet)),
                                start.targets.tree.NumPdfs(), when, context.left, context.right));
    if (recipe_->num_epochs == 0) return;
    Tell("Training",
         fmt::format("{:g} epoch{} of LF-MMI on {}, in {}", recipe_->num_epochs, recipe_->num_epochs == 1 ? "" : "s",
                     FormatCount(NumThreads(), "thread"), NameOf(ActivePrecision())));
    console_.Say("{:10} {}, which is updated as training goes", "Report:", folder_.File("report.html"));
    if (cluster::CurrentRanks().size() > 1)
      Tell("Ranks", fmt::format("{}, by {}", cluster::CurrentRanks().size(), options_.distributed.mode));
    if (start.rounds.empty()) return;
    console_.Say("Resuming from epoch {:.1f}", start.rounds.back().epoch);
    if (start.num_threads == NumThreads()) return;
    console_.Say("The run had `num_threads`={} so far, so rounding will differ from an unbroken one's",
                 start.num_threads);
  }

  // One utterance of a usual length: as it is, and as the first epochs with and without masks see it.
  void DrawExamples() {
    constexpr int32_t kWantedFrames = 300;
    const Item& item = *std::min_element(corpus_.train.begin(), corpus_.train.end(), [](const Item& a, const Item& b) {
      return std::abs(a.frames - kWantedFrames) < std::abs(b.frames - kWantedFrames);
    });
    report_.example = fmt::format("{}: {}", item.source.id, item.source.words->text());
    data::UtteranceReader reader;
    for (int32_t epoch = EpochPlanner::kNoEpoch; epoch < recipe_->num_epochs && report_.spectrograms.size() < 6;
         ++epoch) {
      const Augmentation drawn = planner_->Draw(item, epoch);
      if (epoch != EpochPlanner::kNoEpoch && drawn.clean && recipe_->num_epochs > recipe_->pacing.easy_epochs) continue;
      if (report_.spectrograms.size() >= 4 && !drawn.masked) continue;
      std::optional<Augmenter::Input> input = augmenter_->Apply(item, drawn, reader);
      if (!input) return;
      if (drawn.masked) input->conditions.emplace_back("masked");
      const std::string caption = fmt::format(
          "Epoch {}: speed {:g}, {:+.0f} dB{}{}", epoch + 1, drawn.speed / double{Augmentation::kUnitSpeed},
          20 * std::log10(drawn.gain), input->conditions.empty() ? "" : ", ", Join(input->conditions, ", "));
      report_.spectrograms.push_back(
          {epoch == EpochPlanner::kNoEpoch ? "As recorded" : caption, std::move(input->features)});
    }
  }

  void WriteReport(const Training& training) {
    const Checkpoint& state = training.checkpoint();
    report_.realigned_pdfs = state.realigned ? state.targets.tree.NumPdfs() : 0;
    report_.num_epochs = recipe_->num_epochs;
    report_.rounds = state.rounds;
    report_.evaluated = training.evaluated();
    report_.renorm_layers.clear();
    state.nnet.ForEach<nnet3::BatchRenormComponent>([&](int32_t i, const nnet3::BatchRenormComponent&) {
      report_.renorm_layers.push_back(state.nnet.ComponentName(i));
    });
    io::WriteWholeFile(folder_.File("report.html"), ToHtml(report_));
  }

  void Conclude(const Training& training) {
    const Evaluated& result = training.evaluated();
    if (result.rate.words > 0) {
      console_.Say("{:10} {:.1f}% word error rate on the validation utterances ({} of {} words)",
                   "Result:", result.Percent(), result.rate.errors.Total(), result.rate.words);
    }
    if (recipe_->num_epochs > 0)
      console_.Say("{:10} {}; preparing minibatches took {:.0f}% of the processor time",
                   "Time:", FormatDuration(watch_.Seconds()),
                   100 * training.loading_seconds() * CLOCKS_PER_SEC / static_cast<double>(std::clock()));
    console_.Say("{:10} nnet3-transcribe {} {}", "Next:", ShellQuote(path_),
                 front_end_->takes_audio() ? "audio.wav" : "data/test");
  }

  const FitOptions& options_;
  std::string path_;
  Stopwatch watch_;
  Console& console_;
  RunFolder& folder_;
  Inheritance inheritance_;
  Report report_;
  data::IvectorLookup ivectors_{options_.ivectors};
  std::optional<InitialModel> initial_;
  recognizer::ModelSettings settings_;
  std::optional<feat::FrontEnd> front_end_;
  std::optional<Language> language_;
  Corpus corpus_;
  std::optional<Losses> losses_;
  std::optional<EpochPlanner> planner_;
  std::optional<Augmenter> augmenter_;
  std::optional<Recipe> recipe_;
  std::optional<Grammars> grammars_;
};

data::DataDir ReadTranscribed(std::span<const std::string> paths) {
  std::vector<data::DataDir> corpora;
  for (const std::string& path : paths) {
    if (corpora.emplace_back(data::ReadCorpus(path)).has_text) continue;
    Fail(
        "{}/text is missing; each of its lines is an utterance's id and its words. Without a wav.scp, each recording "
        "needs a .txt file beside it",
        path);
  }
  return data::JoinCorpora(std::move(corpora));
}

// With several corpora, a forgotten last argument would otherwise make one of them the model's folder.
void CheckFolderIsNoInput(const FitOptions& options, std::span<const std::string> corpora, const std::string& folder) {
  std::vector<std::string> inputs{options.valid, options.init};
  inputs.insert(inputs.end(), corpora.begin(), corpora.end());
  for (const std::string& input : inputs) {
    if (std::error_code error; std::filesystem::equivalent(input, folder, error))
      Fail("{} is an input of this run; the model needs a folder of its own", folder);
  }
  if (corpora.size() == 1 || io::PathExists(folder + "/fit.log")) return;
  try {
    if (!data::ReadCorpus(folder).has_text) return;
  } catch (const Error&) {
    return;
  }
  Fail("{} is a corpus; the last argument is to be the model's folder", folder);
}

}  // namespace

void Fit(FitOptions& options, std::span<const std::string> corpora, const std::string& folder) {
  const auto read_valid = [&] {
    return options.valid.empty() ? std::nullopt : std::optional(ReadTranscribed({&options.valid, 1}));
  };
  CheckFolderIsNoInput(options, corpora, folder);
  data::DataDir train = ReadTranscribed(corpora);
  std::optional<data::DataDir> valid = read_valid();
  Console console(options.watcher);
  RunFolder run_folder(folder, options, console);
  const Context& outer = CurrentContext();
  Context context = outer;
  const ContextScope scope(context);
  std::optional<FitRun> run;
  const auto start = [&]() -> FitRun& {
    run.reset();
    context.precision = outer.precision;
    Inheritance inheritance(run_folder);
    inheritance.Settle(options);
    context.precision = inheritance.SettlePrecision(options, console);
    return run.emplace(options, folder, run_folder, std::move(inheritance), console);
  };
  std::optional<Cuts> cuts;
  for (FitRun::Outcome outcome{};
       (outcome = start().ReadInputs(std::move(train), std::move(valid), cuts)) != FitRun::Outcome::kReady;) {
    if (outcome == FitRun::Outcome::kNeedsCuts) cuts = run->MakeCuts(corpora);
    run.reset();
    train = ReadTranscribed(corpora);
    valid = read_valid();
  }
  run->Train();
}

}  // namespace doppio::fit
