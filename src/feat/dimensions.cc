#include "feat/dimensions.h"

#include <algorithm>

#include "base/error.h"

namespace doppio::feat {

std::string WhyDimensionsDiffer(int32_t found, int32_t wanted, int32_t frames) {
  const auto is_default = [](int32_t dim) { return dim == 13 || dim == 23; };
  const auto [few, many] = std::minmax(found, wanted);
  const std::string side = found > wanted ? "they seem to have " : "they seem to lack ";
  if (is_default(found) && (wanted == 40 || wanted == 43)) {
    return "they look like default MFCCs or filterbanks, so make them with the model's own config, usually "
           "conf/mfcc_hires.conf, which has --num-mel-bins=40 and --num-ceps=40";
  }
  if (found == 40 && is_default(wanted))
    return "they look like high-resolution features, so make them with the plain config";
  if (frames == wanted) return "the matrix may be transposed, since each row must be one frame";
  if (many - few == 3) return side + "the 3 columns of pitch";
  if (many - few == 1) return side + "the column that --use-energy adds to filterbanks";
  if (many == 3 * few) return side + "deltas";
  if (found - wanted == 100) return "i-vectors seem to be pasted on, and must be a table of their own";
  if (few > 0 && many > 3 * few && many % (2 * few) == few) return side + "spliced frames";
  return "they seem to be made with another config, so compare --num-ceps and --num-mel-bins";
}

void CheckFeatureDim(int32_t found, int32_t wanted, std::string_view taker, int32_t frames) {
  if (found == wanted) return;
  Fail("the features have dimension {}, but {} {}; {}", found, taker, wanted,
       WhyDimensionsDiffer(found, wanted, frames));
}

void CheckIvectorDim(int32_t found, int32_t wanted) {
  if (found == wanted) return;
  if (wanted == 0) Fail("i-vectors of dimension {} are given, but the model has no input called 'ivector'", found);
  if (found == 0) {
    Fail(
        "the model needs i-vectors of dimension {}; make them with its extractor and ivector-extract-online2, and give "
        "`ivectors` or `online_ivectors`",
        wanted);
  }
  Fail("the i-vectors have dimension {}, but the model takes {}; they come from another extractor", found, wanted);
}

}  // namespace doppio::feat
