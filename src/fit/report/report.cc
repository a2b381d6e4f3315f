#include "fit/report/report.h"

#include <algorithm>

#include "base/version.h"
#include "fit/report/graphics.h"

namespace doppio::fit {
namespace {

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --ink: #1d232b; --soft: #5d6875; --line: #dde2e8; --paper: #fff; --a: #1f66c1; --b: #c2510c; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ed; --soft: #9aa5b1; --line: #333b45; --paper: #15191e; --a: #6db0ff; --b: #ffa362; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 62rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; margin: 0; }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .4rem; }
p { margin: .3rem 0 .8rem; color: var(--soft); }
progress { width: 100%; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0; border-top: 1px solid var(--line); }
th { white-space: nowrap; }
td:first-child { min-width: 9rem; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)); gap: 1rem 2rem; }
figure { margin: 0; }
figcaption span { margin-left: .6rem; white-space: nowrap; }
img { height: 6.5rem; display: block; image-rendering: pixelated; }
text { font-size: 11px; fill: var(--soft); }
.grid { stroke: var(--line); }
.s0 { color: var(--a); }
.s1, mark { color: var(--b); }
mark { background: none; font-weight: 600; text-decoration: underline; }
polyline { fill: none; stroke: currentColor; stroke-width: 1.8; }
circle { fill: currentColor; }
.heat { display: flex; height: 1.1rem; min-width: 5rem; margin-top: .15rem; outline: 1px solid var(--line); }
.heat i { flex: 1; background: var(--b); }
)css";

// At most a few hundred rounds, the last among them. Those with a word error rate are always kept.
std::vector<const RoundRecord*> ShownRounds(const Report& report) {
  const size_t step = report.rounds.size() / 200 + 1;
  std::vector<const RoundRecord*> shown;
  for (size_t i = 0; i < report.rounds.size(); ++i) {
    const RoundRecord& round = report.rounds[i];
    if ((report.rounds.size() - 1 - i) % step == 0 || !std::isnan(round.word_error_rate)) shown.push_back(&round);
  }
  return shown;
}

DoubleVector Column(const Report& report, FunctionRef<double(const RoundRecord&)> figure) {
  DoubleVector values;
  for (const RoundRecord* round : ShownRounds(report)) values.push_back(figure(*round));
  return values;
}

DoubleVector Column(const Report& report, double RoundRecord::*figure) {
  return Column(report, [&](const RoundRecord& round) { return round.*figure; });
}

std::string Draw(const Report& report, Chart chart) {
  chart.x = Column(report, &RoundRecord::epoch);
  chart.x_end = report.num_epochs;
  return DrawChart(chart);
}

std::string Summary(const Report& report) {
  const double epoch = report.rounds.empty() ? 0 : report.rounds.back().epoch;
  const std::string time = FormatDuration(report.rounds.empty() ? 0 : report.rounds.back().seconds);
  std::string html = fmt::format("<h1>{}</h1>\n<p>", EscapeHtml(report.title));
  html += report.finished ? fmt::format("Finished: {:g} epochs in {}.", report.num_epochs, time)
                          : fmt::format("At epoch {:.1f} of {:g}, after {}.", epoch, report.num_epochs, time);
  if (report.evaluated.rate.words > 0) {
    html += fmt::format(" <b>Validation word error rate: {:.1f}%</b>.", report.evaluated.Percent());
  }
  html += "</p>\n";
  if (!report.finished)
    html += fmt::format("<progress value=\"{:g}\" max=\"{:g}\"></progress>\n", epoch, report.num_epochs);
  html += "<table>\n";
  for (const auto& [topic, text] : report.facts) {
    html += fmt::format("<tr><th>{}<td>{}\n", EscapeHtml(topic), EscapeHtml(text));
  }
  if (report.realigned_pdfs > 0)
    html += fmt::format("<tr><th>Tree<td>{} pdfs, clustered after realigning\n", report.realigned_pdfs);
  return html + "</table>\n";
}

std::string Curves(const Report& report) {
  if (report.rounds.empty()) return "";
  const auto column = [&](double RoundRecord::*figure) { return Column(report, figure); };
  return "<h2>Training</h2>\n<p>The objective is a log-probability per output frame, so 0 is best. Training sees "
         "augmented audio and dropout, and validation neither. If validation falls while training rises, the model is "
         "overfitting.</p>\n<div class=\"figures\">" +
         Draw(report, {.title = "LF-MMI objective",
                       .series = {{"training", column(&RoundRecord::train_objective)},
                                  {"validation", column(&RoundRecord::valid_objective)}},
                       .clip_start = true}) +
         Draw(report, {.title = "Validation word error rate, %",
                       .series = {{"", column(&RoundRecord::word_error_rate)}},
                       .from_zero = true,
                       .clip_start = true}) +
         Draw(report,
              {.title = "Learning rate", .series = {{"", column(&RoundRecord::learning_rate)}}, .from_zero = true}) +
         Draw(report,
              {.title = "Dropout proportion", .series = {{"", column(&RoundRecord::dropout)}}, .from_zero = true}) +
         "</div>\n";
}

std::string Renormalization(const Report& report) {
  if (report.rounds.empty() || report.renorm_layers.empty()) return "";
  const auto column = [&](int32_t layer, int32_t figure) {
    return Column(report, [&](const RoundRecord& round) {
      return layer < round.renorm.rows() ? round.renorm(layer, figure) : NAN;
    });
  };
  const auto clipping = [&](int32_t layer, int32_t figure) {
    const DoubleVector shares = column(layer, figure);
    std::string html = fmt::format("<td>{:.1f}%<td><div class=\"heat\">", 100 * shares.back());
    for (const double share : shares) html += fmt::format("<i style=\"opacity:{:.2f}\"></i>", std::sqrt(share));
    return html + "</div>";
  };
  const int32_t last = static_cast<int32_t>(report.renorm_layers.size()) - 1;
  std::string html =
      "<h2>Batch renormalization</h2>\n<p>The corrections r and d are clipped at their limits. Everything is clipped "
      "while the limits are 1 and 0; if much still is at the end, minibatches are unlike the data as a whole.</p>\n"
      "<div class=\"figures\">" +
      Draw(report, {.title = "Limits in the last layer",
                    .series = {{"r", column(last, 0)}, {"d", column(last, 1)}},
                    .from_zero = true}) +
      "</div>\n<table>\n<tr><th>Component<th>r limit<th>d limit<th>r clipped<th>over time<th>d clipped<th>over time\n";
  for (int32_t layer = 0; layer <= last; ++layer) {
    html += fmt::format("<tr><td>{}<td>{:.3g}<td>{:.3g}{}{}\n", EscapeHtml(report.renorm_layers[layer]),
                        column(layer, 0).back(), column(layer, 1).back(), clipping(layer, 2), clipping(layer, 3));
  }
  return html + "</table>\n";
}

std::string Spectrograms(const Report& report) {
  if (report.spectrograms.empty()) return "";
  const std::span<const float> first = report.spectrograms[0].features.values();
  Vector sorted(first.begin(), first.end());
  std::sort(sorted.begin(), sorted.end());
  int32_t longest = 0;
  for (const Report::Spectrogram& picture : report.spectrograms) longest = std::max(longest, picture.features.rows());
  std::string html =
      fmt::format("<h2>What the network hears</h2>\n<p>{}</p>\n<div class=\"figures\">", EscapeHtml(report.example));
  for (const Report::Spectrogram& picture : report.spectrograms) {
    html += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", EscapeHtml(picture.caption),
                        DrawSpectrogram(picture.features, sorted[sorted.size() / 100],
                                        sorted[sorted.size() * 999 / 1000], 100.0 * picture.features.rows() / longest));
  }
  return html + "</div>\n";
}

// Both sentences, with marks on the words that are not in their longest common subsequence.
std::array<std::string, 2> MarkDifferences(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  const auto rows = static_cast<int32_t>(a.size());
  const auto cols = static_cast<int32_t>(b.size());
  BasicMatrix<int32_t> common(rows + 1, cols + 1);
  for (int32_t i = rows - 1; i >= 0; --i) {
    for (int32_t j = cols - 1; j >= 0; --j) {
      common(i, j) = a[i] == b[j] ? common(i + 1, j + 1) + 1 : std::max(common(i + 1, j), common(i, j + 1));
    }
  }
  std::array<std::string, 2> html;
  for (int32_t i = 0, j = 0; i < rows || j < cols;) {
    if (i < rows && j < cols && a[i] == b[j]) {
      html[0] += EscapeHtml(a[i++]) + " ";
      html[1] += EscapeHtml(b[j++]) + " ";
    } else if (j == cols || (i < rows && common(i + 1, j) >= common(i, j + 1))) {
      html[0] += "<mark>" + EscapeHtml(a[i++]) + "</mark> ";
    } else {
      html[1] += "<mark>" + EscapeHtml(b[j++]) + "</mark> ";
    }
  }
  return html;
}

std::string WorstUtterances(const Report& report) {
  const decoder::ErrorRate& rate = report.evaluated.rate;
  if (report.evaluated.worst.empty()) return "";
  std::string html = fmt::format(
      "<h2>The worst validation utterances</h2>\n<p>{} substitutions, {} deletions and {} insertions in {} words. A "
      "whole sentence that differs often means a wrong transcript.</p>\n"
      "<table>\n<tr><th>Utterance<th>Errors<th>Said<th>Heard\n",
      rate.errors.substitutions, rate.errors.deletions, rate.errors.insertions, rate.words);
  for (const ScoredUtterance& utterance : report.evaluated.worst) {
    const auto [said, heard] = MarkDifferences(utterance.reference, utterance.hypothesis);
    html += fmt::format("<tr><td>{}<td>{}<td dir=\"auto\">{}<td dir=\"auto\">{}\n", EscapeHtml(utterance.id),
                        utterance.errors, said, heard);
  }
  return html + "</table>\n";
}

std::string Dropped(const Report& report) {
  constexpr size_t kMost = 50;
  if (report.dropped.empty()) return "";
  std::string html = fmt::format("<h2>Dropped utterances</h2>\n<p>{} in all, which dropped.txt lists.</p>\n<table>\n",
                                 report.dropped.size());
  for (const data::DataFault& utterance : std::span(report.dropped).first(std::min(kMost, report.dropped.size()))) {
    html += fmt::format("<tr><td>{}<td>{}\n", EscapeHtml(utterance.key), EscapeHtml(utterance.Reason()));
  }
  return html + "</table>\n";
}

}  // namespace

std::string ToHtml(const Report& report) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src "
      "'unsafe-inline'\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n{}"
      "<title>{}</title>\n<style>{}</style>\n{}{}{}{}{}{}<p><br>Doppio {}</p>\n</html>\n",
      report.finished ? "" : "<meta http-equiv=\"refresh\" content=\"20\">\n", EscapeHtml(report.title), kStyle,
      Summary(report), Curves(report), WorstUtterances(report), Spectrograms(report), Renormalization(report),
      Dropped(report), Version());
}

}  // namespace doppio::fit
