#include <set>

#include "fit/data/augmenter.h"
#include "fit/data/spelling.h"
#include "fit/report/report.h"
#include "fit/setup/schedule.h"
#include "fit/train/recipe.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Schedule, InterpolatesAndLetsLaterRulesWin) {
  const fit::Schedule dropout = fit::Schedule::OfDropout("0,0@0.2,0.4,0 lstm*=0.1,0.3");
  EXPECT_FLOAT_EQ(dropout.At("tdnn", 0.1).value()[0], 0);
  EXPECT_NEAR(dropout.At("tdnn", 0.35).value()[0], 0.2, 1e-6);
  EXPECT_FLOAT_EQ(dropout.At("tdnn", 1).value()[0], 0);
  EXPECT_FLOAT_EQ(dropout.At("lstm1", 0.5).value()[0], 0.2);
  const fit::Schedule renorm = fit::Schedule::OfRenormLimits("a=1:0,1:0@0.5,2:3@0.5,2:3");
  EXPECT_THAT(renorm.At("a", 0.5).value(), ElementsAre(2, 3));
  EXPECT_FALSE(renorm.At("b", 0.5));
  EXPECT_THAT(ErrorOf([] { fit::Schedule::OfDropout("0,0.2@0.6,0.1@0.3,0"); }),
              Mentions("dropout_schedule", "decrease"));
  EXPECT_THAT(ErrorOf([] { fit::Schedule::OfRenormLimits("1,2"); }), Mentions("r-max:d-max"));
}

TEST(Spell, TakesWholeCharactersAndTags) {
  EXPECT_THAT(fit::Spell("Né日#"), ElementsAre("n", "é", "日", "hash"));
  EXPECT_THAT(fit::Spell("[Laugh]"), ElementsAre("[laugh]"));
}

std::vector<fit::Item> RandomItems(int32_t count) {
  Random random(3);
  std::vector<fit::Item> items(count);
  for (int32_t i = 0; i < count; ++i) {
    items[i].source.id = std::to_string(i);
    items[i].samples = random.Integer(8000, 100000);
    items[i].frames = feat::FrameOptions().NumFrames(items[i].samples);
    items[i].min_frames = i % 10 == 0 ? items[i].frames : 1;
  }
  return items;
}

TEST(EpochPlanner, TakesEachUtteranceOnceWithLittlePadding) {
  const fit::FitOptions options;
  const fit::EpochPlanner planner(options, {}, 3);
  const std::vector<fit::Item> items = RandomItems(1000);
  std::multiset<int32_t> seen;
  int64_t frames = 0;
  int64_t padded = 0;
  for (const fit::PlannedMinibatch& minibatch : planner.Plan(items, 4)) {
    int32_t longest = 0;
    for (const int32_t i : minibatch.items) {
      seen.insert(i);
      EXPECT_GE(planner.Draw(items[i], 4).frames, items[i].min_frames);
      longest = std::max(longest, planner.Draw(items[i], 4).frames);
    }
    EXPECT_LE(longest * minibatch.items.size(), fit::Pacing().frames_per_minibatch);
    frames += minibatch.frames;
    padded += longest * std::ssize(minibatch.items);
  }
  EXPECT_EQ(seen.size(), 1000);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 1000);
  EXPECT_LT(padded, frames * 1.05);
  EXPECT_EQ(planner.Plan(items, 4)[0].items, fit::EpochPlanner(options, {}, 3).Plan(items, 4)[0].items);
  EXPECT_NE(planner.Plan(items, 4)[0].items, planner.Plan(items, 5)[0].items);
}

// With masks from its first step, a deep network stays at the objective of the phone model alone.
TEST(Recipe, AFlatStartOnHoursOfSpeechBeginsGently) {
  const fit::Item item{{}, {.id = "a"}};
  for (const float conditions : {0.0F, 1.0F}) {
    fit::FitOptions options;
    options.augment.conditions = conditions;
    options.augment.spec_augment = 1;
    const fit::Recipe recipe(options, 5, 3, 0);
    EXPECT_TRUE(recipe.starts_with_bigram);
    EXPECT_EQ(recipe.phone_lm_order, 4);
    const fit::EpochPlanner planner(options, {}, 3, recipe.pacing);
    EXPECT_FALSE(planner.Draw(item, 0).masked);
    EXPECT_TRUE(planner.Draw(item, 1).masked);
  }
}

TEST(Recipe, AShortFlatStartTakesSmallerSteps) {
  fit::FitOptions options;
  options.num_epochs = 20;
  EXPECT_EQ(fit::Recipe(options, 0.125, 3, 0).pacing.frames_per_minibatch, 2250);
  EXPECT_EQ(fit::Recipe(options, 0.5, 3, 0).pacing.frames_per_minibatch, 4000);
  options.init = "model";
  EXPECT_EQ(fit::Recipe(options, 0.125, 3, 0).pacing.frames_per_minibatch, 4000);
}

TEST(Recipe, ALongFlatStartOnHoursOfSpeechHasALowerRate) {
  fit::FitOptions options;
  EXPECT_NEAR(fit::Recipe(options, 5, 3, 0).initial_learning_rate, 0.0007, 0.00003);
  EXPECT_FLOAT_EQ(fit::Recipe(options, 1, 3, 0).initial_learning_rate, 0.003F);
  options.num_epochs = 10;
  EXPECT_FLOAT_EQ(fit::Recipe(options, 5, 3, 0).initial_learning_rate, 0.001F);
}

TEST(Recipe, TensOfStepsAreSpentOnPlainSpeech) {
  fit::FitOptions options;
  options.num_epochs = 16;
  EXPECT_EQ(fit::Recipe(options, 0.01, 3, 0).pacing.easy_epochs, 16);
  EXPECT_EQ(fit::Recipe(options, 0.1, 3, 0).pacing.easy_epochs, 2);
}

TEST(Recipe, HoursOfSpeechRenormalizeOnlyOnceTheRateIsLow) {
  fit::FitOptions options;
  options.bidirectional = true;
  const fit::Recipe recipe(options, 5, 3, 0);
  const auto r_max = [&](double progress) {
    return fit::Schedule::OfRenormLimits(recipe.RenormSchedule(options)).At("tdnn1.batchrenorm", progress).value()[0];
  };
  EXPECT_EQ(r_max(0.5), 1);
  EXPECT_EQ(r_max(1), 3);
  options.renorm_schedule = "2:1,2:1";
  EXPECT_EQ(r_max(0.5), 2);
  EXPECT_EQ(fit::Recipe(fit::FitOptions(), 1, 3, 0).RenormSchedule(fit::FitOptions()), "");

  const Workspace work;
  work.Write("default.xconfig", recipe.xconfig);
  const std::string count =
      "sed 's/^input name=input/& dim=40/; /^output-layer/s/$/ dim=9/' default.xconfig | nnet3-xconfig - - | "
      "grep BatchRenormComponent | grep -c ";
  EXPECT_EQ(work.Run(count + "alpha=0.05").out, work.Run(count + "name").out);
}

TEST(Recipe, HoursOfSpeechGetANetworkThatLooksFurtherBackThanAhead) {
  const Workspace work;
  work.Write("default.xconfig", fit::Recipe(fit::FitOptions(), 5, 3, 0).xconfig);
  EXPECT_THAT(work.Run("sed 's/^input name=input/& dim=40/; /^output-layer/s/$/ dim=9/' default.xconfig | "
                       "nnet3-xconfig - - | nnet3-init - - | nnet3-info -")
                  .out,
              Mentions("left-context: 69\n", "right-context: 36\n"));
}

TEST(Augmenter, GivesThePlannedLengthAndFreshInputInEachEpoch) {
  const Workspace work;
  fit::FitOptions options;
  options.augment.spec_augment = 1;
  options.augment.conditions = 0;
  options.augment.noise =
      "scp:" + work.Write("noise.scp", "hum " + work.Write("n.wav", WavBytes(SpeechLikeSamples(9000, 2), 8000)));
  const feat::FrontEnd front_end({.options = feat::FeatureOptions(feat::FeatureType::kFbank)});
  const fit::EpochPlanner planner(options, front_end.framing(), 3);
  const feat::SpeakerStats speakers;
  fit::Losses losses({}, 0);
  const fit::Augmenter augmenter(options.augment, planner, front_end, speakers, nullptr, losses, false);
  const data::Utterance source =
      data::UtteranceOfFile(work.Write("a.wav", WavBytes(SpeechLikeSamples(16123, 1), 16000)));
  data::UtteranceReader reader;
  const fit::Item item{fit::MeasuresOf(fit::ReadSignal(source, front_end, reader), front_end), source, {}, 1};
  EXPECT_EQ(augmenter.Apply(item, planner.Draw(item, fit::EpochPlanner::kNoEpoch), reader).value().features,
            reader.ReadFeatures(item.source, front_end));
  std::set<int32_t> lengths;
  int noisy = 0;
  for (int32_t epoch = 0; epoch < 40; ++epoch) {
    const fit::Augmentation drawn = planner.Draw(item, epoch);
    const fit::Augmenter::Input input = augmenter.Apply(item, drawn, reader).value();
    EXPECT_NEAR(input.features.rows(), 16123.0 * 40 / drawn.speed / 160 - 2, 1);
    EXPECT_EQ(input.features, augmenter.Apply(item, planner.Draw(item, epoch), reader).value().features);
    lengths.insert(input.features.rows());
    noisy += input.conditions.empty() ? 0 : 1;
  }
  EXPECT_GE(lengths.size(), 10);
  EXPECT_NEAR(noisy, 20, 10);
}

TEST(Report, KeepsUsersTextAsText) {
  const std::string text = "<script>\"x\" & \xFF";
  fit::Report report{.title = text, .num_epochs = 2, .facts = {{text, text}}, .renorm_layers = {text}, .example = text};
  report.rounds.push_back({.epoch = 1, .train_objective = -1, .renorm = DoubleMatrix(1, 4)});
  report.spectrograms.push_back({text, GaussianMatrix(5, 3, 1)});
  report.evaluated.worst.push_back({text, {text, "same"}, {"same", text + "s"}, 2});
  report.dropped.push_back({.key = text, .cause = text});
  const std::string html = fit::ToHtml(report);
  EXPECT_THAT(html, Mentions("<mark>&#60;script&#62;&#34;x&#34; &#38; \uFFFD</mark> same", "http-equiv=\"refresh\""));
  for (const char* absent : {"<script", "\"x\"", "\xFF", "nan", "://"}) EXPECT_THAT(html, Not(HasSubstr(absent)));
  report.finished = true;
  EXPECT_THAT(fit::ToHtml(report), Not(HasSubstr("refresh")));
}

}  // namespace
}  // namespace doppio::testing
