// Affine transforms of each block of a row.
#pragma once

#include <memory>

#include "nnet3/component/component-type.h"
#include "nnet3/component/patch-family.h"

namespace doppio::nnet3 {

struct BlockAffineRecord : PatchRecord {
  int32_t blocks = 0;

  // For initialization.
  int32_t input_dim = 0;
  int32_t output_dim = 0;

  void DeclareWith(Fields& f, std::string_view blocks_key, std::string_view blocks_token);
  void DrawBlocks(bool shared, ParameterRandom& random);
};

// Output block k = (row block k of W) * (input block k) + b.
class BlockAffineComponent final : public ComponentType<BlockAffineComponent, PatchFamily> {
 public:
  static constexpr std::string_view kType = "BlockAffineComponent";
  struct Record : BlockAffineRecord {
    void Declare(Fields& f);
    void Initialize(const Fields& /*f*/, ParameterRandom& random) { DrawBlocks(false, random); }
  };

  explicit BlockAffineComponent(const Record& record);
  Record ToRecord() const;
};

// The same W and b on every block.
class RepeatedAffineFamily : public PatchFamily {
 public:
  struct Record : BlockAffineRecord {
    void Declare(Fields& f) { DeclareWith(f, "num-repeats", "<NumRepeats>"); }
    void Initialize(const Fields& /*f*/, ParameterRandom& random) { DrawBlocks(true, random); }
  };

  explicit RepeatedAffineFamily(const Record& record);
  Record ToRecord() const;
  std::unique_ptr<Component> ToBlockAffine() const;
};

class RepeatedAffineComponent final : public ComponentType<RepeatedAffineComponent, RepeatedAffineFamily> {
 public:
  static constexpr std::string_view kType = "RepeatedAffineComponent";
  using ComponentType::ComponentType;
};

class NaturalGradientRepeatedAffineComponent final
    : public ComponentType<NaturalGradientRepeatedAffineComponent, RepeatedAffineFamily> {
 public:
  static constexpr std::string_view kType = "NaturalGradientRepeatedAffineComponent";
  using ComponentType::ComponentType;
  std::vector<Preconditioner> MakePreconditioners() const override;
};

}  // namespace doppio::nnet3
