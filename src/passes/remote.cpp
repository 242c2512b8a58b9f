// A recipe is any number of cuts, then the view, then the name and the description of the pass.
#include "passes/remote.hpp"

#include "numeric/require.hpp"
#include "passes/blocks.hpp"
#include "passes/memory_source.hpp"
#include "passes/tile_walk.hpp"

namespace unbraid {
namespace {

enum class Step : char { cut, view };

/// The kept samples of a block that starts at sample `origin`.
SampleBlock kept_part(const Kept& kept, const SampleBlock& block, Index origin) {
  const Index begin = kept.position_of(origin);
  const Index count = kept.position_of(origin + block.n_samples) - begin;
  if (count == 0) return slice(block, 0, 0);
  std::vector<Index> rows = kept.samples_from(begin, count);
  for (Index& row : rows) row -= origin;
  return memory_source(block)->gather(rows);
}

}  // namespace

Eigen::VectorXd Recipe::send(const Samples& samples, const PassShape& shape,
                             const Samples::Describe& describe, const SampleBlock& companion) {
  ByteWriter recipe;
  recipe.put(Step::view);
  recipe.put(samples.first_);
  recipe.put(samples.precise_);
  recipe.put(samples.centre_);
  recipe.put(samples.scale_);
  recipe.put(samples.projection_);
  recipe.put(*samples.timeline_);
  describe(recipe);

  const std::vector<double> sums = samples.source_->reduce(
      {recipe.bytes(), samples.first_, samples.size(), shape.history, companion});
  require(std::ssize(sums) == shape.n_sums, "the sample source returned ", sums.size(),
          " sums for a pass that has ", shape.n_sums);
  samples.execution().poll();
  return Eigen::Map<const Eigen::VectorXd>(sums.data(), shape.n_sums);
}

std::string Recipe::after_cuts(const Kept& kept, const std::string& recipe) {
  ByteWriter cuts;
  cuts.put(Step::cut);
  cuts.put(kept);
  return cuts.bytes() + recipe;
}

Eigen::VectorXd Recipe::follow(std::string_view recipe, const SampleBlock& chunk, Index first,
                               Index n_earlier, const SampleBlock& companion, int n_threads) {
  require(0 <= n_earlier && n_earlier <= chunk.n_samples, "n_earlier is ", n_earlier,
          "; it must be within the chunk");
  require(companion.n_channels == 0 || companion.n_samples >= chunk.n_samples - n_earlier,
          "the companion signal is shorter than the chunk");
  ByteReader bytes(recipe);
  const Index origin = first - n_earlier;
  if (bytes.take<Step>() == Step::cut) {
    const auto kept = bytes.take<Kept>();
    return follow(bytes.rest(), kept_part(kept, chunk, origin), kept.position_of(first),
                  kept.position_of(first) - kept.position_of(origin),
                  companion.n_channels > 0 ? kept_part(kept, companion, first) : companion,
                  n_threads);
  }
  const auto source = memory_source(chunk);
  Execution execution(n_threads);
  Samples samples(*source, execution);
  const auto view_first = bytes.take<Index>();
  samples.precise_ = bytes.take<bool>();
  samples.centre_ = bytes.take<Eigen::VectorXd>();
  samples.scale_ = bytes.take<Eigen::VectorXd>();
  samples.projection_ = bytes.take<Eigen::MatrixXd>();
  samples.timeline_ = std::make_shared<Timeline>(bytes.take<Timeline>());
  samples.timeline_first_ = origin;
  require(rows_of(chunk) == samples.centre_.size(), "the chunk has ", chunk.n_channels,
          " channels, which does not match the pass");
  const std::unique_ptr<Pass> pass = read_pass(bytes, samples.rows() + rows_of(companion));
  return TileWalk::sums(samples, *pass, companion, {n_earlier, first - view_first});
}

std::vector<double> run_remote_pass(const std::string& recipe, const SampleBlock& chunk,
                                    Index first, Index n_earlier, const SampleBlock& companion,
                                    int n_threads) {
  const Eigen::VectorXd sums =
      Recipe::follow(recipe, chunk, first, n_earlier, companion, n_threads);
  return {sums.begin(), sums.end()};
}

}  // namespace unbraid
