#include "nnet3/xconfig/recurrence.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"

namespace doppio::nnet3 {

Recurrence::Recurrence(Layer& recurrent_layer, bool projected)
    : layer(recurrent_layer), cell(layer.Dim("cell-dim")), delay(layer.Int("delay", -1)), recurrent(cell) {
  if (delay == 0) Fail("delay=0 would make each frame depend on itself");
  const float decay_time = layer.Real("decay-time", -1);
  const auto interval = static_cast<float>(std::abs(delay));
  if (decay_time >= 0 && decay_time <= interval) Fail("decay-time={} must be above the delay", decay_time);
  const float scale = decay_time < 0 ? 1 : 1 - interval / decay_time;
  truncation = layer.Pass("clipping-threshold=30 zeroing-threshold=15 zeroing-interval=20") +
               fmt::format(" recurrence-interval={} scale={}", interval, scale);
  l2 = layer.Pass("l2-regularize");
  if (!projected) return;
  recurrent = layer.Dim("recurrent-projection-dim", std::max(cell / 4, 1));
  const int32_t other = layer.Int("non-recurrent-projection-dim", -1);
  projection = recurrent + (other < 0 ? recurrent : other);
  if (projection > cell) Fail("the projections add up to {}, which is more than cell-dim={}", projection, cell);
}

std::string Recurrence::Name(std::string_view part) const { return fmt::format("{}.{}", layer.name(), part); }

std::string Recurrence::Past(std::string_view part) const {
  return fmt::format("IfDefined(Offset({}, {}))", Name(part), delay);
}

std::string Recurrence::Options(std::string_view options_key, std::string_view defaults) const {
  return " " + layer.Text(options_key, defaults) + l2;
}

void Recurrence::AddAffine(std::string_view part, int32_t from, int32_t to, std::string_view default_options) const {
  layer.AddComponent(
      Name(part), "NaturalGradientAffine",
      fmt::format("input-dim={} output-dim={}{}", from, to, Options("ng-affine-options", default_options)));
}

void Recurrence::AddPeephole(std::string_view part, const std::string& keys) const {
  std::string options = " " + layer.Text("ng-per-element-scale-options", "max-change=0.75") + keys;
  if (options.find("param-mean") == std::string::npos && options.find("param-stddev") == std::string::npos) {
    options += " param-mean=0 param-stddev=1";
  }
  layer.AddComponent(Name(part), "NaturalGradientPerElementScale", fmt::format("dim={}{}", cell, options));
}

void Recurrence::AddSquashing(std::string_view part, std::string_view type, int32_t dim) const {
  layer.AddComponent(
      Name(part), type,
      fmt::format("dim={} self-repair-scale={}", dim, layer.Real("self-repair-scale-nonlinearity", 1e-5F)));
}

void Recurrence::AddProduct(std::string_view part, int32_t dim) const {
  layer.AddComponent(Name(part), "ElementwiseProduct", fmt::format("input-dim={} output-dim={}", 2 * dim, dim));
}

void Recurrence::AddTruncation(std::string_view part, int32_t dim) const {
  layer.AddComponent(Name(part), "BackpropTruncation", fmt::format("dim={}{}", dim, truncation));
}

std::string Recurrence::AddNode(std::string_view node, std::string_view component, const std::string& input,
                                int32_t dim) const {
  layer.AddNode(Name(node), Name(component), input, dim);
  return Name(node);
}

std::string Recurrence::AddRange(std::string_view node, std::string_view source, int32_t offset, int32_t dim) const {
  layer.AddRange(Name(node), Name(source), offset, dim);
  return Name(node);
}

}  // namespace doppio::nnet3
