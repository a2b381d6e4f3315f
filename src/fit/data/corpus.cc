#include "fit/data/corpus.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/text.h"
#include "base/threads.h"
#include "cluster/messages.h"
#include "feat/cmvn.h"
#include "feat/dimensions.h"
#include "fit/data/held-out.h"

namespace doppio::fit {
namespace {

struct Measured {
  Item item;
  std::string failure;
  bool lost = false;  // Whether it keeps its place all the same, as in Corpus.
  bool found_late = false;
  bool recalled = false;
  DoubleMatrix stats;
  int32_t ivector_dim = 0;
  Digest signal;
};

constexpr int64_t kRun = 32;

// Runs of utterances go to the ranks in turn.
int32_t RankOf(int64_t utterance) { return static_cast<int32_t>(utterance / kRun % cluster::CurrentRanks().size()); }

void TakeTranscript(const CorpusContext& context, Item& item) {
  if (!item.source.words) Fail("it has no transcript");
  item.words = context.language.WordIds(*item.source.words);
  item.min_frames = (context.language.FewestPhones(item.words) - 1) * context.frame_subsampling_factor + 1;
}

// An Error is the reason to drop it. Its length is known by then, unless it cannot be read.
void Measure(const CorpusContext& context, data::UtteranceReader& reader, Measured& measured) {
  Item& item = measured.item;
  Signal signal = ReadSignal(item.source, context.front_end, reader, &measured.signal);
  static_cast<Measures&>(item) = MeasuresOf(signal, context.front_end);
  TakeTranscript(context, item);
  const double seconds = context.front_end.SecondsOf(item.frames);
  if (seconds > context.options.max_duration) {
    const auto cut = context.cuts.find(item.source.id);
    Fail("it lasts {:.1f} s, which is over `max_duration`={:g}{}", seconds, context.options.max_duration,
         cut == context.cuts.end() || cut->second.failure.empty()
             ? "; cut it with a segments file"
             : ", and it could not be cut: " + cut->second.failure);
  }
  if (item.frames < item.min_frames) {
    Fail("its {:.2f} s are too short for its transcript, which needs {:.2f} s", seconds,
         context.front_end.SecondsOf(item.min_frames));
  }
  const feat::Ivectors ivectors = context.ivectors.Get(item.source.id);
  measured.ivector_dim = ivectors.rows.cols();
  measured.signal.Add(ivectors.rows.values());
  item.ivectors = Digest().Add(ivectors.rows.values()).value();
  if (item.samples > 0) signal.features = context.front_end.Extract(signal.wave.samples.values());
  feat::AccumulateCmvnStats(signal.features, {}, measured.stats);
}

// So that the run's plan stays the same, an utterance is kept or dropped as it was when the run began.
void MeasureAsBefore(const CorpusContext& context, const Manifest::List& earlier, data::UtteranceReader& reader,
                     Measured& measured) {
  Item& item = measured.item;
  const auto found = earlier.find(item.source.id);
  const Manifest::Entry* before = found != earlier.end() ? &found->second : nullptr;
  try {
    Measure(context, reader, measured);
    measured.found_late = before != nullptr && before->dropped;
    if (measured.found_late) Fail("it could not be used when the run began");
    if (before != nullptr) CheckUnchanged(before->measures, item, item.source, context.front_end);
    if (before != nullptr && before->measures.ivectors != item.ivectors)
      Fail("its i-vectors have changed since the run began");
  } catch (const Error& error) {
    measured.failure = error.what();
  }
  const bool guessed = context.unmeasured && before == nullptr && !measured.failure.empty() && item.frames == 0;
  if (!guessed && (before == nullptr || before->dropped)) return;
  if (!guessed) static_cast<Measures&>(item) = before->measures;
  try {
    TakeTranscript(context, item);
    if (guessed) item.frames = 3 * item.min_frames;
    measured.lost = !measured.failure.empty() && item.frames >= item.min_frames;
  } catch (const Error&) {  // The transcripts have changed, so this is another run.
  }
}

bool Lists(const data::DataDir& dir, const Manifest::List& list) {
  return std::equal(dir.utterances.begin(), dir.utterances.end(), list.begin(), list.end(),
                    [](const data::Utterance& utterance, const auto& entry) { return utterance.id == entry.first; });
}

// Whether few of a sample differ from the manifest. The loaders find the other changes.
bool CanRecall(const CorpusContext& context, const data::DataDir& dir) {
  constexpr int64_t kSample = 300;
  const int64_t total = std::ssize(dir.utterances);
  if (!context.resuming || context.earlier.global_stats.empty() || total <= kSample) return false;
  std::atomic<int64_t> changed = 0;
  ParallelForEach(kSample, [&](int64_t i) {
    const data::Utterance& utterance = dir.utterances[i * total / kSample];
    const Manifest::Entry& entry = context.earlier.train.at(utterance.id);
    try {
      data::UtteranceReader reader;
      if (!entry.dropped)
        CheckUnchanged(entry.measures, MeasuresOf(ReadSignal(utterance, context.front_end, reader), context.front_end),
                       utterance, context.front_end);
    } catch (const Error&) {
      ++changed;
    }
  });
  return 20 * changed <= kSample;
}

void Recall(const CorpusContext& context, const Manifest::Entry& before, Measured& measured) {
  static_cast<Measures&>(measured.item) = before.measures;
  measured.recalled = true;
  try {
    if (before.dropped) Fail("{}", before.cause.empty() ? "it could not be used when the run began" : before.cause);
    TakeTranscript(context, measured.item);
  } catch (const Error& error) {
    measured.failure = error.what();
  }
}

void AddStats(const DoubleMatrix& stats, DoubleMatrix& total) {
  if (total.empty()) total = DoubleMatrix(stats.rows(), stats.cols());
  for (size_t i = 0; i < stats.values().size(); ++i) total.values()[i] += stats.values()[i];
}

void AdmitSignal(const CorpusContext& context, const Measured& measured, bool training, Corpus& corpus) {
  const data::Utterance& source = measured.item.source;
  if (corpus.feature_dim == 0) {
    corpus.feature_dim = measured.stats.cols() - 1;
    corpus.ivector_dim = measured.ivector_dim;
  }
  if (measured.stats.cols() - 1 != corpus.feature_dim) {
    Fail("{}: '{}' has features of dimension {}, but earlier utterances have {}; {}", source.features.location,
         Printable(source.id), measured.stats.cols() - 1, corpus.feature_dim,
         feat::WhyDimensionsDiffer(measured.stats.cols() - 1, corpus.feature_dim, measured.item.frames));
  }
  if (measured.ivector_dim != corpus.ivector_dim) {
    Fail("'{}' has an i-vector of dimension {}, but earlier utterances have {}", Printable(source.id),
         measured.ivector_dim, corpus.ivector_dim);
  }
  if (training) AddStats(measured.stats, corpus.global_stats);
  if (context.front_end.settings().cmvn == "speaker") AddStats(measured.stats, corpus.speaker_stats[source.speaker]);
  corpus.signals.Add(measured.signal.value());
}

void Admit(const CorpusContext& context, Measured& measured, bool training, Corpus& corpus) {
  Item& item = measured.item;
  const data::Utterance& source = item.source;
  const bool dropped = !measured.failure.empty() && !measured.lost;
  if (dropped) {
    (training ? corpus.unused.train : corpus.unused.valid)[source.id] = {
        true, item, source.speaker, source.words ? source.words->text() : "", measured.failure};
    if (item.samples > 0 && !item.words.empty() &&
        context.front_end.SecondsOf(item.frames) > context.options.max_duration)
      corpus.too_long.push_back(item);
    corpus.dropped.push_back({data::DataFault::Kind::kSkipped, "", source.id, measured.failure});
    corpus.dropped_frames += item.frames;
    corpus.found_late += measured.found_late ? 1 : 0;
    return;
  }
  if (measured.lost) {
    corpus.lost.emplace_back(item, Error(measured.failure));
  } else if (!measured.recalled) {
    AdmitSignal(context, measured, training, corpus);
  }
  corpus.kept_frames += item.frames;
  corpus.num_words += std::ssize(item.words);
  corpus.unknown_words += std::count(item.words.begin(), item.words.end(), context.language.lang().oov.value_or(-1));
  corpus.lists.Add(source.id).Add(source.speaker).Add(source.words->text()).Add(training ? 1 : 0);
  (training ? corpus.train : corpus.valid).push_back(std::move(item));
}

// Tells the other ranks what this one has measured, and learns the same from them.
void ExchangeMeasurements(const CorpusContext& context, std::vector<Measured>& results) {
  const auto each_of = [&](int32_t rank, auto visit) {
    for (int64_t i = 0; i < std::ssize(results); ++i) {
      if (RankOf(i) == rank) visit(results[i]);
    }
  };
  const auto write = [&](Writer& out) {
    each_of(cluster::CurrentRanks().rank(), [&](const Measured& m) {
      out.WriteIntList(std::array{m.item.frames, m.item.min_frames, m.ivector_dim,
                                  static_cast<int32_t>(m.failure.size()), int32_t{m.lost}, int32_t{m.found_late}});
      out.WriteRaw(m.failure);
      out.WriteRaw(&m.item.samples, sizeof m.item.samples);
      out.WriteRaw(&m.item.signature, sizeof m.item.signature);
      out.WriteRaw(&m.item.ivectors, sizeof m.item.ivectors);
      out.WriteRaw(&m.signal, sizeof m.signal);
      Write(out, m.stats);
    });
  };
  cluster::ExchangeParts(write, [&](int32_t rank, Reader& in) {
    each_of(rank, [&](Measured& m) {
      const std::vector<int32_t> counts = in.ReadIntList();
      std::tie(m.item.frames, m.item.min_frames, m.ivector_dim) = std::tuple(counts[0], counts[1], counts[2]);
      m.failure.resize(counts[3]);
      m.lost = counts[4] != 0;
      m.found_late = counts[5] != 0;
      in.ReadRaw(m.failure.data(), m.failure.size());
      in.ReadRaw(&m.item.samples, sizeof m.item.samples);
      in.ReadRaw(&m.item.signature, sizeof m.item.signature);
      in.ReadRaw(&m.item.ivectors, sizeof m.item.ivectors);
      in.ReadRaw(&m.signal, sizeof m.signal);
      Read(in, m.stats);
      if (m.item.min_frames > 0) m.item.words = context.language.WordIds(*m.item.source.words);
    });
  });
}

// Threads take runs of neighbours, which often share a recording. Sums are formed in order, whatever the threads.
void Scan(const CorpusContext& context, data::DataDir dir, bool training, Corpus& corpus) {
  corpus.dropped.insert(corpus.dropped.end(), dir.faults.begin(), dir.faults.end());
  const int64_t total = std::ssize(dir.utterances);
  cluster::CurrentRanks().Agree("the ranks see different data in " + dir.path, fmt::format("{} utterances", total));
  const Manifest::List& earlier = training ? context.earlier.train : context.earlier.valid;
  (training ? corpus.train : corpus.valid).reserve(total);
  const int64_t group = 8 * kRun * static_cast<int64_t>(cluster::CurrentRanks().SumOnHost(NumThreads()));
  int64_t freed = 0;  // A long list gives its memory back as its utterances move to the corpus.
  for (int64_t first = 0; first < total; first += group) {
    if (first - freed > total - first) {
      dir.utterances.erase(dir.utterances.begin(), dir.utterances.begin() + (first - std::exchange(freed, first)));
      dir.utterances.shrink_to_fit();
    }
    context.console.ShowProgress(
        {Stage::kReading, static_cast<double>(first) / static_cast<double>(total), "reading " + dir.path});
    std::vector<Measured> results(std::min(group, total - first));
    ParallelForEach(CeilDiv<int64_t>(std::ssize(results), kRun), [&](int64_t run) {
      data::UtteranceReader reader;
      for (int64_t i = run * kRun; i < std::min((run + 1) * kRun, std::ssize(results)); ++i) {
        results[i].item.source = std::move(dir.utterances[first - freed + i]);
        if (corpus.recalled) {
          Recall(context, earlier.at(results[i].item.source.id), results[i]);
        } else if (RankOf(i) == cluster::CurrentRanks().rank()) {
          MeasureAsBefore(context, earlier, reader, results[i]);
        }
      }
    });
    if (cluster::CurrentRanks().size() > 1 && !corpus.recalled) ExchangeMeasurements(context, results);
    for (Measured& measured : results) Admit(context, measured, training, corpus);
  }
}

}  // namespace

double Corpus::DroppedShareOfAudio() const {
  return static_cast<double>(dropped_frames) / static_cast<double>(std::max<int64_t>(1, dropped_frames + kept_frames));
}

std::string Corpus::DroppedList() const {
  std::string lines;
  for (const data::DataFault& utterance : dropped) lines += fmt::format("{} {}\n", utterance.key, utterance.Reason());
  return lines;
}

Manifest Corpus::MakeManifest(bool finished) const {
  Manifest manifest = unused;
  const auto add = [&](const std::vector<Item>& items, Manifest::List& list) {
    for (const Item& item : items) {
      list[item.source.id] = finished ? Manifest::Entry{false, item}
                                      : Manifest::Entry{false, item, item.source.speaker, item.source.words->text()};
    }
  };
  for (Manifest::List* list : {&manifest.train, &manifest.valid}) {
    for (auto& [id, entry] : *list) entry = finished ? Manifest::Entry{true, entry.measures} : entry;
  }
  for (auto& [id, cut] : manifest.cuts) cut.failure = finished ? "" : cut.failure;
  add(train, manifest.train);
  add(valid, has_own_validation ? manifest.valid : manifest.train);
  if (finished) return manifest;
  manifest.global_stats = global_stats;
  manifest.speaker_stats = speaker_stats;
  return manifest;
}

Corpus ScanCorpus(const CorpusContext& context, data::DataDir train, std::optional<data::DataDir> valid) {
  Corpus corpus;
  corpus.unused.cuts = context.cuts;
  corpus.has_own_validation = valid.has_value();
  corpus.recalled = cluster::FromFirstRank([&] {
    return !context.options.HasIvectors() && Lists(train, context.earlier.train) &&
           (!valid || Lists(*valid, context.earlier.valid)) && CanRecall(context, train);
  });
  if (corpus.recalled) {
    corpus.global_stats = context.earlier.global_stats;
    corpus.speaker_stats = context.earlier.speaker_stats;
    corpus.feature_dim = corpus.global_stats.cols() - 1;
  }
  Scan(context, std::move(train), true, corpus);
  if (valid) {
    Scan(context, std::move(*valid), false, corpus);
  } else {
    const int32_t wanted = context.options.num_valid_utts;
    const int64_t count = wanted >= 0 ? wanted : UsualValidCount(std::ssize(corpus.train), context.may_fall_back);
    corpus.valid = HoldOut(count, context.by_speaker && wanted < 0, corpus.train);
  }
  std::set<std::string_view> speakers;
  for (const Item& item : corpus.train) {
    corpus.train_frames += item.frames;
    speakers.insert(item.source.speaker);
  }
  corpus.num_speakers = std::ssize(speakers);
  return corpus;
}

}  // namespace doppio::fit
