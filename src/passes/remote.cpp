#include "passes/remote.hpp"

#include <cstring>
#include <string_view>

#include "numeric/require.hpp"
#include "passes/blocks.hpp"
#include "passes/memory_source.hpp"
#include "passes/tile_walk.hpp"

namespace unbraid {
namespace {

// A recipe is the pass's name, a zero byte, then matrices as rows, columns and entries. One with no
// name has a matrix of the samples to keep, and then the recipe for those.
void append(std::string& bytes, const Eigen::MatrixXd& matrix) {
  const Index shape[2] = {matrix.rows(), matrix.cols()};
  bytes.append(reinterpret_cast<const char*>(shape), sizeof shape);
  if (matrix.size() == 0) return;
  bytes.append(reinterpret_cast<const char*>(matrix.data()), matrix.size() * sizeof(double));
}

void take(std::string_view& bytes, void* out, std::size_t size) {
  require(size <= bytes.size(), "the recipe of the pass is cut short");
  if (size > 0) std::memcpy(out, bytes.data(), size);
  bytes.remove_prefix(size);
}

Eigen::MatrixXd take_matrix(std::string_view& bytes) {
  Index shape[2] = {};
  take(bytes, shape, sizeof shape);
  Eigen::MatrixXd matrix(shape[0], shape[1]);
  take(bytes, matrix.data(), matrix.size() * sizeof(double));
  return matrix;
}

Eigen::VectorXd follow_cuts(std::string_view bytes, const SampleBlock& chunk, Index first,
                            Index n_earlier, int n_threads) {
  bytes.remove_prefix(1);
  const Kept kept(take_matrix(bytes));
  const Index origin = first - n_earlier;
  const Index begin = kept.position_of(origin);
  std::vector<Index> rows =
      kept.samples_from(begin, kept.position_of(origin + chunk.n_samples) - begin);
  for (Index& row : rows) row -= origin;
  const SampleBlock rest = rows.empty() ? slice(chunk, 0, 0) : memory_source(chunk)->gather(rows);
  return Recipe::follow(std::string(bytes), rest, kept.position_of(first),
                        kept.position_of(first) - begin, {}, n_threads);
}

}  // namespace

Eigen::VectorXd Recipe::send(const Samples& samples, const PassSpec& spec) {
  const PassShape shape = make_pass(spec, samples.rows() + rows_of(spec.companion))->shape();
  std::string recipe = spec.kind + '\0';
  append(recipe, Eigen::Vector2d(static_cast<double>(samples.first_), samples.precise_ ? 1 : 0));
  append(recipe, samples.centre_);
  append(recipe, samples.scale_);
  append(recipe, samples.projection_);
  for (const Eigen::MatrixXd& parameter : spec.params) append(recipe, parameter);

  const std::vector<double> sums = samples.source_->reduce(
      {std::move(recipe), samples.first_, samples.size(), shape.history, spec.companion});
  require(static_cast<Index>(sums.size()) == shape.n_sums, "the sample source returned ",
          sums.size(), " sums for a pass that has ", shape.n_sums);
  samples.execution().poll();
  return Eigen::Map<const Eigen::VectorXd>(sums.data(), shape.n_sums);
}

std::string Recipe::after_cuts(const Kept& kept, const std::string& recipe) {
  std::string bytes(1, '\0');
  append(bytes, kept.packed());
  return bytes + recipe;
}

Eigen::VectorXd Recipe::follow(const std::string& recipe, const SampleBlock& chunk, Index first,
                               Index n_earlier, const SampleBlock& companion, int n_threads) {
  require(0 <= n_earlier && n_earlier <= chunk.n_samples, "n_earlier is ", n_earlier,
          "; it must be within the chunk");
  if (recipe.starts_with('\0')) return follow_cuts(recipe, chunk, first, n_earlier, n_threads);
  const auto source = memory_source(chunk);
  Execution execution(n_threads);
  Samples samples(*source, execution);
  PassSpec spec{recipe.substr(0, recipe.find('\0')), {}, companion};
  std::string_view bytes = std::string_view(recipe).substr(spec.kind.size() + 1);
  const Eigen::MatrixXd view = take_matrix(bytes);
  samples.precise_ = view(1) != 0;
  samples.centre_ = take_matrix(bytes);
  samples.scale_ = take_matrix(bytes);
  samples.projection_ = take_matrix(bytes);
  while (!bytes.empty()) spec.params.push_back(take_matrix(bytes));

  require(rows_of(chunk) == samples.centre_.size(), "the chunk has ", chunk.n_channels,
          " channels, which does not match the pass");
  require(companion.n_channels == 0 || companion.n_samples >= chunk.n_samples - n_earlier,
          "the companion signal is shorter than the chunk");
  return TileWalk::sums(samples, spec, {n_earlier, first - static_cast<Index>(view(0))});
}

std::vector<double> run_remote_pass(const std::string& recipe, const SampleBlock& chunk,
                                    Index first, Index n_earlier, const SampleBlock& companion,
                                    int n_threads) {
  const Eigen::VectorXd sums =
      Recipe::follow(recipe, chunk, first, n_earlier, companion, n_threads);
  return {sums.begin(), sums.end()};
}

}  // namespace unbraid
